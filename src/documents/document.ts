/** What the readers share: limits, the wording of failures, and the way that text is put together. */
import { Failure } from "../base/failure.ts";
import { byteSize, grouped } from "../base/wording.ts";
import type { RegularFile } from "../files/read/regular_file.ts";
import type { Redactor } from "../policy/redactor.ts";
import type { JobContext } from "../workers/job.ts";

export const MAX_FILE_BYTES = 100 * 1024 * 1024;
/** For all of a file's compressed text and markup together. Pictures are never unpacked. */
export const MAX_INFLATED_BYTES = 128 * 1024 * 1024;
/** For a workbook's sheets, which are never in memory as a whole. */
export const MAX_STREAMED_BYTES = 1024 * 1024 * 1024;
const MAX_CHARACTERS = 32_000_000;

export interface Selection {
  /** For pages, slides, chapters or a notebook's cells: "3", "2-5", "7-" or "1,4-6". */
  readonly pages?: string;
  /** For a spreadsheet: a sheet's name, or its position from 1. */
  readonly sheet?: string;
  /** For a spreadsheet: "B2:D20", "A:C" or "5:9". */
  readonly range?: string;
}

/** A paragraph, a table's row or a cell, as a person reads it. */
export interface Passage {
  /** Such as "page 3" or "Sales!B2". */
  readonly place: string;
  readonly text: string;
}

/** What each format has. All that it returns is redacted. */
export interface Reader {
  textOf(file: RegularFile, selection: Selection, context: JobContext): Promise<string>;
  passagesOf(file: RegularFile, context: JobContext): Promise<Iterable<Passage>>;
}

/** The messages below complete "cannot read FILE: …". */
export function damaged(reason: string): Failure {
  const cause = reason.split("\n")[0]?.replace(/\.$/, "");
  return new Failure("input", `it is damaged, or not what its name says (${cause}).`);
}

export function encrypted(): Failure {
  return new Failure("input", "it is encrypted with a password. The person can save a copy without one.");
}

export function inflatesTooFar(limit = MAX_INFLATED_BYTES): Failure {
  return new Failure("limit", `its compressed text unpacks to more than ${byteSize(limit)}.`);
}

/** Limits the output. A small file can expand hugely, as when every cell uses one long string. */
export class TextBudget {
  #left = MAX_CHARACTERS;

  /** Returns `text`, unless there has been too much. */
  spend(text: string): string {
    this.#left -= text.length + 1;
    if (this.#left >= 0) return text;
    throw new Failure("limit", `its text has more than ${grouped(MAX_CHARACTERS)} characters.`);
  }
}

/** Redacts pieces as the one text that they form, so that a key spread over several of them is found. */
export function redactTogether(pieces: readonly string[], redactor: Redactor): readonly string[] {
  const whole = pieces.join("\n");
  const redacted = redactor.redact(whole);
  if (redacted === whole) return pieces;
  const lines = redacted.split("\n");
  let next = 0;
  return pieces.map((piece) => lines.slice(next, next += piece.split("\n").length).join("\n"));
}

function isLabel(cell: string): boolean {
  const text = cell.trimEnd();
  return text.endsWith(":") || text.endsWith("=");
}

/** Redacts the cells of a row as one line, so that "Password:" in one gives away the next. */
export function redactAcross(cells: readonly string[], redactor: Redactor): readonly string[] {
  if (!cells.some(isLabel)) return cells;
  return cells.map((cell, i) => {
    if (!isLabel(cells[i - 1] ?? "")) return cell;
    const label = `${cells[i - 1]} `;
    return redactor.redactSlice(label + cell, label.length, label.length + cell.length);
  });
}

/** A Markdown table whose heading is its first row. */
export function markdownTable(rows: Iterable<readonly string[]>, budget: TextBudget): string {
  const lines: string[] = [];
  for (const row of rows) {
    const cells = row.map((cell) =>
      /[|\r\n]/.test(cell) ? cell.replaceAll("|", "\\|").replace(/\r\n?|\n/g, "<br>") : cell
    );
    lines.push(budget.spend(`| ${cells.join(" | ")} |`));
    if (lines.length === 1) lines.push(`|${" --- |".repeat(row.length)}`);
  }
  return lines.join("\n");
}
