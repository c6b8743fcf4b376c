/** A document's text in the form in which it is searched and kept. */
import { Failure } from "../../base/failure.ts";
import { withReader } from "../../documents/readers.ts";
import type { DocumentKind } from "../../files/document_kind.ts";
import type { RegularFile } from "../../files/read/regular_file.ts";
import type { JobContext } from "../../workers/job.ts";
import { BREAKING_HYPHEN } from "./variants.ts";

/** One line for each paragraph, table row or cell, and as many lines that say where each is. Redacted. */
export interface DocumentText {
  readonly text: string;
  readonly places: string;
}

const INVISIBLE = /[\u00ad\u200b\u2060\ufeff\0]/g;
/** Chinese and Japanese have no spaces between words, so a line's end stands for none. */
const BREAK_IN_IDEOGRAPHS =
  /(?<=[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef])\n(?=[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef])/g;

function asOneLine(text: string, kind: DocumentKind): string {
  if (!/[^!-~]/.test(text)) return text;
  const visible = text.replace(INVISIBLE, "");
  const unwrapped = kind !== "pdf" ? visible : visible.replace(BREAK_IN_IDEOGRAPHS, "")
    .replace(/(?<=\p{L})-\n(?=\p{L})/gu, BREAKING_HYPHEN).replace(/(?<=\d-)\n(?=\d)/g, "");
  return unwrapped.replace(/[ \t\r\n\u2028\u2029]+/g, " ").trim();
}

/** Joins lines as they come, since millions of short strings take many times the room of one long one. */
class Joiner {
  readonly #joined: string[] = [];
  readonly #recent: string[] = [];

  push(line: string): void {
    if (this.#recent.push(line) === 1000) this.#joined.push(this.#recent.splice(0).join("\n"));
  }

  text(): string {
    return [...this.#joined, ...this.#recent].join("\n");
  }
}

/** Null if the document cannot be read, as when it is scanned, encrypted or damaged. */
export async function extract(
  file: RegularFile,
  kind: DocumentKind,
  context: JobContext,
): Promise<DocumentText | null> {
  const passages = await withReader(file, kind, ({ passagesOf }) => passagesOf(file, context)).catch(
    (error) => {
      // Being stopped says nothing about the document.
      context.checkpoint();
      if (error instanceof Failure && (error.kind === "input" || error.kind === "limit")) return null;
      throw error;
    },
  );
  if (passages === null) return null;
  const lines = new Joiner(), places = new Joiner();
  for (const { place, text } of passages) {
    // A notebook's lines are code, in which a line means what it does in any source file.
    for (const line of kind === "notebook" ? text.split(/\r\n?|\n/) : [asOneLine(text, kind)]) {
      if (line === "") continue;
      lines.push(line);
      places.push(place.replaceAll("\n", " "));
    }
  }
  // Joining lines can complete a secret that the reader saw only in pieces.
  return { text: context.redactor.redact(lines.text()), places: places.text() };
}
