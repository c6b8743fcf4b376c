/** A Jupyter notebook as its cells, with their text outputs. */
import { stripVTControlCharacters } from "node:util";
import { Failure } from "../base/failure.ts";
import { decodeText } from "../base/text.ts";
import type { Paragraph, Section } from "./blocks.ts";
import { sectionReader } from "./sections.ts";

type Json = Readonly<Record<string, unknown>>;

const TEXT_TYPES = ["text/markdown", "text/plain", "text/latex", "application/json", "text/html"];
const DATA_URL = /(data:[\w.+/-]+;base64,)[\w+/=]{64}[\w+/=]*/g;

const objectOf = (value: unknown): Json => typeof value === "object" && value !== null ? value as Json : {};
const listOf = (value: unknown): Json[] => Array.isArray(value) ? value.map(objectOf) : [];

/** A notebook holds text as one string or as a list of lines. */
function textOf(value: unknown): string {
  if (Array.isArray(value) && value.every((line) => typeof line === "string")) return value.join("");
  return typeof value === "string" ? value : JSON.stringify(value) ?? "";
}

export const reader = sectionReader("Cell", (file) => {
  const notebook = parse(decodeText(file.slice(0, file.size)));
  // Until version 4, the cells were in worksheets.
  const sheets = "cells" in notebook ? [notebook] : listOf(notebook.worksheets);
  if (sheets.length === 0) throw notANotebook("it has no cells");
  return sheets.flatMap(({ cells }) => listOf(cells)).map(sectionOf);
});

function parse(json: string | undefined): Json {
  try {
    return objectOf(JSON.parse(json ?? ""));
  } catch {
    // The parser's own message would quote the file, unredacted.
    throw notANotebook("it is not valid JSON");
  }
}

function notANotebook(reason: string): Failure {
  return new Failure(
    "input",
    `it is damaged, or no notebook (${reason}). To see it as text, give encoding: "utf-8".`,
  );
}

function sectionOf(cell: Json): Section {
  const outputs = listOf(cell.outputs).flatMap((output) => verbatim(outputOf(output), "Output:\n"));
  return {
    remark: ["code", "markdown", "raw"].find((type) => type === cell.cell_type),
    blocks: [...verbatim(textOf(cell.source ?? cell.input)), ...outputs],
  };
}

function verbatim(text: string, prefix = ""): Paragraph[] {
  const plain = text.replace(DATA_URL, "$1…").trimEnd();
  return plain ? [{ prefix, plain, marked: plain }] : [];
}

function outputOf(output: Json): string {
  if (output.ename !== undefined) {
    const traceback = Array.isArray(output.traceback) ? output.traceback.join("\n") : "";
    const error = `${output.ename}: ${output.evalue}`;
    const shown = stripVTControlCharacters(traceback);
    return shown.includes(error) ? shown : `${shown}\n${error}`.trim();
  }
  const data = objectOf(output.data ?? output);
  const picture = Object.keys(data).find((type) => /^(image\/|png$|jpeg$|svg$)/.test(type));
  const type = [...TEXT_TYPES, "text"].find((type) => type in data);
  // A progress bar redraws its line, and only the last state is seen.
  const text = type && stripVTControlCharacters(textOf(data[type])).split(/\r?\n/)
    .map((line) => line.split("\r").findLast(Boolean) ?? "").join("\n");
  const others = output.data ? `[Not text: ${Object.keys(data).join(", ")}]` : "";
  return [picture && `[Picture: ${picture}]`, text].filter(Boolean).join("\n") || (type ? "" : others);
}
