/** A CSV file or a sheet as rows of redacted values. SQL never sees a secret, so it cannot spell one out. */
import { basename, dirname, extname } from "node:path";
import { Failure } from "../base/failure.ts";
import { formatOf } from "../base/text.ts";
import { CsvParser, delimiterOf } from "../documents/csv.ts";
import { redactAcross, redactTogether } from "../documents/document.ts";
import type { Cell, Row, Sheet } from "../documents/sheets/sheet.ts";
import { documentKind } from "../files/document_kind.ts";
import { isBinary, refuseFalseUtf16, undecodable } from "../files/read/decoding.ts";
import type { RegularFile } from "../files/read/regular_file.ts";
import type { Redactor } from "../policy/redactor.ts";
import { findSecrets, SECRET_REACH } from "../policy/secret_patterns.ts";
import type { JobContext } from "../workers/job.ts";
import { rowKeeper } from "./kept_rows.ts";
import type { Field, Source, Visit } from "./source.ts";

const CHUNK_BYTES = 64 * 1024;
/** More than the lines of a private key, so that one is whole in a batch together with its neighbours. */
const BATCH_ROWS = 500;

export async function sourcesOf(
  file: RegularFile,
  { encoding, open }: { encoding: string | undefined; open: DisposableStack },
  context: JobContext,
): Promise<Source[]> {
  const { path } = file;
  const [name, stem, kind] = [basename(path), basename(path, extname(path)), documentKind(path)];
  const inFolder = `${basename(dirname(path))}_${stem}`;
  if (kind === undefined) return [csvSource(file, { names: [stem, name, inFolder], encoding }, context)];
  if (kind !== "spreadsheet") throw new Failure("input", "it is neither a CSV file nor a spreadsheet.");
  const keepingRows = rowKeeper(file, open, context);
  const sheets = await (await import("../documents/sheets/workbook.ts")).sheetsOf(file, open, context);
  return sheets.map((sheet, i) => {
    const own = context.redactor.redact(sheet.name);
    return {
      label: `${name}, sheet "${own}"`,
      names: [own, `${stem}_${own}`, `${inFolder}_${own}`, stem, name],
      scan: keepingRows((visit) => scanSheet(sheet, visit, context.redactor), i),
    };
  });
}

function csvSource(
  file: RegularFile,
  { names, encoding }: { names: string[]; encoding?: string },
  context: JobContext,
): Source {
  const [start = ""] = textChunks(file, encoding, context);
  const delimiter = /\.(tsv|tab)$/i.test(file.path) && start.includes("\t") ? "\t" : delimiterOf(start);
  return {
    label: basename(file.path),
    names,
    delimiter,
    scan(visit) {
      const parser = new CsvParser(delimiter);
      for (const text of redactedChunks(textChunks(file, encoding, context), delimiter, context.redactor)) {
        if (!parser.parse(text, false, visit)) return;
      }
      parser.parse("", true, visit);
    },
  };
}

/** With "\n" for every line ending. */
function* textChunks(
  file: RegularFile,
  encoding: string | undefined,
  { checkpoint }: JobContext,
): Generator<string> {
  const format = formatOf(file.slice(0, 4), encoding);
  const decoder = new TextDecoder(format.encoding, { fatal: true });
  let held = "";
  for (let start = 0; start < file.size; start += CHUNK_BYTES) {
    checkpoint();
    const bytes = file.slice(start, start + CHUNK_BYTES);
    const stream = start + CHUNK_BYTES < file.size;
    if (isBinary(bytes, format)) throw new Failure("input", "it is a binary file, not CSV.");
    refuseFalseUtf16(bytes, format);
    let text: string;
    try {
      text = held + decoder.decode(bytes, { stream });
    } catch {
      throw undecodable("it", format);
    }
    held = stream && text.endsWith("\r") ? "\r" : "";
    yield text.includes("\r") ? text.slice(0, text.length - held.length).replace(/\r\n?/g, "\n") : text;
  }
}

/** Hides what `fs_read` hides. A secret's delimiters and quotes stay, so that no value changes its column. */
function* redactedChunks(chunks: Iterable<string>, delimiter: string, redactor: Redactor): Generator<string> {
  if (redactor.key === undefined) return yield* chunks;
  const parts = new RegExp(`[^"\\u{${delimiter.charCodeAt(0).toString(16)}}]+`, "gu");
  let [before, waiting] = ["", ""];
  const release = (length: number): string => {
    const view = before + waiting;
    let [text, at] = ["", before.length];
    const end = at + length;
    for (const span of findSecrets(view)) {
      if (span.end <= at || span.start >= end) continue;
      const secret = view.slice(Math.max(span.start, at), Math.min(span.end, end));
      text += view.slice(at, Math.max(span.start, at)) +
        secret.replace(parts, (part) => redactor.placeholder(part, span.type));
      at = Math.min(span.end, end);
    }
    [before, waiting] = [view.slice(Math.max(0, end - SECRET_REACH), end), view.slice(end)];
    return text + view.slice(at, end);
  };
  for (const chunk of chunks) {
    waiting += chunk;
    if (waiting.length < 16 * SECRET_REACH) continue;
    yield release(
      waiting.lastIndexOf("\n", waiting.length - SECRET_REACH) + 1 || waiting.length - SECRET_REACH,
    );
  }
  yield release(waiting.length);
}

async function scanSheet(
  sheet: Sheet,
  visit: Visit,
  redactor: Redactor,
): Promise<void> {
  const rows: Row[] = [];
  let done = 0;
  const release = (end: number): boolean => {
    const hidden = new Map<Cell, string>();
    for (const cells of Map.groupBy(rows.flatMap(({ cells }) => cells), ({ column }) => column).values()) {
      const texts = redactTogether(cells.map(({ text }) => text), redactor);
      cells.forEach((cell, i) => texts[i] !== cell.text && hidden.set(cell, texts[i] ?? ""));
    }
    return rows.slice(done, end).every(({ number, cells }) => {
      // Some programs save a row's cells out of order.
      const width = cells.reduce((last, { column }) => Math.max(last, column), 0);
      const fields = new Array<Field>(width).fill("");
      const texts = redactAcross(cells.map((cell) => hidden.get(cell) ?? cell.text), redactor);
      cells.forEach((cell, i) => {
        const text = texts[i] ?? "";
        fields[cell.column - 1] = cell.type === "text" || text !== cell.text ? text : cell;
      });
      return visit(fields, number);
    });
  };
  for await (const row of sheet.rows()) {
    if (rows.push(row) < 4 * BATCH_ROWS) continue;
    if (!release(3 * BATCH_ROWS)) return;
    rows.splice(0, 2 * BATCH_ROWS);
    done = BATCH_ROWS;
  }
  release(rows.length);
}
