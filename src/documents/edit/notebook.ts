/** Replaces text in the cells of a Jupyter notebook, and leaves the rest of its JSON as it was written. */
import { findNodeAtLocation, getNodeValue, type Node, parseTree } from "jsonc-parser";
import { Failure, orUndefined } from "../../base/failure.ts";
import { valueAt } from "../../base/json.ts";
import { encodeText } from "../../base/text.ts";
import { unedited } from "../../files/edit/edited_text.ts";
import { withSecretsRestored } from "../../files/edit/keep_secrets.ts";
import { redactedSearch } from "../../files/edit/new_content.ts";
import { type Replacement, splice } from "../../files/edit/splice.ts";
import { wholeTextOf } from "../../files/read/decoding.ts";
import type { RegularFile } from "../../files/read/regular_file.ts";
import type { Redactor } from "../../policy/redactor.ts";
import type { JobContext } from "../../workers/job.ts";
import { damaged } from "../document.ts";
import { type Edited, labelledDiff } from "./edited.ts";
import { patched } from "./xml_source.ts";

/** No search has it, so none matches across cells. */
const BETWEEN_CELLS = "\n\uffff\n";

export function isNotebook(json: string): boolean {
  const notebook: unknown = orUndefined(() => JSON.parse(json));
  return Array.isArray(valueAt(notebook, "cells"));
}

function sourceNodes(json: string): (Node | undefined)[] {
  const root = parseTree(json);
  const cells = root && findNodeAtLocation(root, ["cells"])?.children || [];
  return cells.map((cell) => findNodeAtLocation(cell, ["source"]));
}

const sourceOf = (node: Node | undefined): string => node ? [getNodeValue(node)].flat().join("") : "";

/** In the form that the old source had: one string, or a list of lines with the same indentation. */
function written(source: string, node: Node, json: string): string {
  if (node.type === "string") return JSON.stringify(source);
  const old = json.slice(node.offset, node.offset + node.length);
  const [indent, closing] = [/^\[(\s*)/.exec(old)?.[1] ?? "", old.slice(old.slice(0, -1).trimEnd().length)];
  const lines = source.split(/(?<=\n)/).map((line) => indent + JSON.stringify(line));
  return source === "" ? "[]" : `[${lines.join(",")}${closing}`;
}

/** Text that no cell has may be in the JSON around them, as when a cell is added or the kernel is changed. */
function editJson(json: string, edit: Replacement, where: string): Step {
  const { text, count } = splice(unedited(json), edit, where);
  if (!isNotebook(text)) {
    throw new Failure("input", `That edit of its JSON would break the notebook ${where}.`);
  }
  return { json: text, count, patch: labelledDiff("JSON", json, text) };
}

interface Step {
  readonly json: string;
  readonly count: number;
  readonly patch: string;
}

function editOnce(json: string, edit: Replacement, where: string, redactor: Redactor): Step {
  const nodes = sourceNodes(json);
  const sources = nodes.map(sourceOf);
  const real = sources.join(BETWEEN_CELLS);
  const seen = redactor.redact(real);
  const old_str = redactedSearch(edit.old_str, redactor);
  if (!seen.includes(old_str) && json.includes(old_str) && !hasSecret(json, redactor)) {
    return editJson(json, edit, where);
  }
  const { text, count } = splice(unedited(seen), { ...edit, old_str }, where);
  const restored = withSecretsRestored(text, real, redactor).split(BETWEEN_CELLS);
  if (restored.length !== nodes.length) throw new Failure("input", "Edit each cell by itself.");
  const patches = nodes.flatMap((node, i) =>
    node && restored[i] !== sources[i]
      ? [{ start: node.offset, end: node.offset + node.length, text: written(restored[i] ?? "", node, json) }]
      : []
  );
  const [before, after] = [seen.split(BETWEEN_CELLS), redactor.redactForReview(text).split(BETWEEN_CELLS)];
  const patch = before.map((source, i) => labelledDiff(`cell ${i + 1}`, source, after[i] ?? "")).join("");
  return { json: patched(json, patches), count, patch };
}

/** JSON's escapes can disguise a secret, so its strings are looked at as well. */
function hasSecret(json: string, redactor: Redactor): boolean {
  const strings: unknown[] = [json];
  JSON.parse(json, (key, value) => {
    if (Array.isArray(value) && value.every((line) => typeof line === "string")) strings.push(value.join(""));
    if (typeof value === "string" && !key.startsWith("image/")) strings.push(value);
    return value;
  });
  const text = strings.join("\n");
  return redactor.redact(text) !== text;
}

export async function editText(
  file: RegularFile,
  edits: readonly Replacement[],
  context: JobContext,
): Promise<Edited> {
  const { text, format } = wholeTextOf(file);
  if (!isNotebook(text)) throw damaged("it is not JSON with a list of cells");
  let [json, count, patch] = [text, 0, ""];
  for (const [i, edit] of edits.entries()) {
    context.checkpoint();
    const step = editOnce(
      json,
      edit,
      edits.length > 1 ? `${file.path} (edit ${i + 1})` : file.path,
      context.redactor,
    );
    [json, count, patch] = [step.json, count + step.count, patch + step.patch];
  }
  return { bytes: await encodeText(json, format), count, patch: json === text ? "" : patch };
}
