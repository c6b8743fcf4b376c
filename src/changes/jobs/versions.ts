/**
 * The versions of a file that a merge needs. History keeps what an action replaced, but seldom what it wrote.
 * That is found among what later actions replaced, or is rebuilt from the action's diff and checked by its hash.
 */
import { Buffer } from "node:buffer";
import { applyPatch } from "diff";
import { sha256 } from "../../base/digest.ts";
import { orUndefined } from "../../base/failure.ts";
import { decodeLossy, decodeText, encodeText, formatOf, type TextFormat } from "../../base/text.ts";
import { MAX_WHOLE_TEXT_BYTES } from "../../files/read/decoding.ts";
import { RegularFile } from "../../files/read/regular_file.ts";
import { Redactor } from "../../policy/redactor.ts";
import type { JobContext } from "../../workers/job.ts";
import { type FileAction, inverse, type Rewrite } from "../file_action.ts";
import { keptPath, writtenToken } from "./disk.ts";

/** A finished action, with the diff that was recorded for it. */
export interface PastAction {
  readonly id: number;
  readonly action: FileAction;
  readonly token: string;
  readonly changeId: string;
  readonly patch?: string;
}

/** History does not record which encoding a tool was given. */
const OTHER_ENCODINGS = [
  ...[1252, 1250, 1251, 1253, 1254, 1255, 1256, 1257, 1258, 874].map((page) => `windows-${page}`),
  ...[15, 2, 3, 4, 5, 6, 7, 8, 10, 13, 14, 16].map((part) => `iso-8859-${part}`),
  ...["shift_jis", "euc-jp", "euc-kr", "gb18030", "big5", "koi8-r", "koi8-u", "ibm866", "macintosh"],
];

export const stateOf = (bytes: Uint8Array): string => `sha256:${sha256(bytes)}`;

/** Undefined if there is no file there, or it is larger than `limit`. */
export function bytesAt(path: string, limit = MAX_WHOLE_TEXT_BYTES): Uint8Array | undefined {
  return orUndefined(() => {
    using file = new RegularFile(path);
    return file.whole(limit, "that can be merged");
  });
}

/** Where history has the content that an action restores, if it restores any. */
export function restoredFrom(action: FileAction, context: JobContext): string | undefined {
  return "source" in action && action.source.type === "kept"
    ? keptPath(action.source.token, context)
    : undefined;
}

/** The whole file as it was before the action. */
export function replacedBy(past: PastAction, context: JobContext): Uint8Array | undefined {
  const { action } = past;
  const kept = action.op === "rewrite" && action.offset !== 0
    ? undefined
    : restoredFrom(inverse(past), context);
  const bytes = kept === undefined ? undefined : bytesAt(kept);
  const isDamaged = bytes && action.before?.startsWith("sha256:") && stateOf(bytes) !== action.before;
  return isDamaged ? undefined : bytes;
}

/** The bytes that `text` may have been written as, the likeliest first. */
async function* spellings(
  like: Uint8Array,
  textIn: (format: TextFormat) => string | undefined,
): AsyncGenerator<Uint8Array, void> {
  const own = formatOf(like);
  const others = own.bom ? [] : OTHER_ENCODINGS.map((encoding) => ({ encoding, bom: false }));
  for (const format of [own, { encoding: "utf-8", bom: !own.bom }, ...others]) {
    const text = orUndefined(() => textIn(format));
    const bytes = text === undefined ? undefined : await encodeText(text, format).catch(() => undefined);
    if (bytes) yield bytes;
  }
}

function withPatch(text: string, patch: string): string | false {
  const options = { autoConvertLineEndings: false };
  // The diff of a file whose lines end in CR alone has LF in their place.
  if (!text.includes("\r") || text.includes("\n") || patch.includes("\r")) {
    return applyPatch(text, patch, options);
  }
  const patched = applyPatch(text.replaceAll("\r", "\n"), patch, options);
  return patched && patched.replaceAll("\n", "\r");
}

/** The whole file as the action left it. `others` touched the same file, and `current` is its content now. */
export async function writtenBy(
  past: PastAction,
  { others, current }: { others: readonly PastAction[]; current: Uint8Array },
  context: JobContext,
): Promise<Uint8Array | undefined> {
  const { action: { after }, patch } = past;
  if (stateOf(current) === after) return current;
  for (const other of others.filter(({ action }) => action.before === after)) {
    const kept = replacedBy(other, context);
    if (kept) return kept;
  }
  const written = bytesAt(keptPath(writtenToken(past.token), context));
  if (written && stateOf(written) === after) return written;
  const old = replacedBy(past, context);
  if (old === undefined || patch === undefined) return undefined;
  for (const redactor of [context.redactor, new Redactor(undefined)]) {
    const patched = (format: TextFormat) => {
      context.checkpoint();
      const text = decodeText(old, format);
      if (text === undefined) return undefined;
      const fresh = withPatch(redactor.redact(text), patch);
      if (fresh === false) return undefined;
      return redactor.restore(fresh, `${text}\n${decodeLossy(current, format.encoding)}`);
    };
    for await (const bytes of spellings(old, patched)) if (stateOf(bytes) === after) return bytes;
  }
  return undefined;
}

/** `current` without what an append added, if that is still where it was put, or still ends the file. */
export async function withoutAppended(
  { action: { offset, bytes: length }, patch }: { action: Rewrite; patch?: string },
  current: Uint8Array,
  { redactor }: JobContext,
): Promise<Uint8Array | undefined> {
  const shown = patch && orUndefined(() => applyPatch("", patch));
  if (!shown || offset === "end") return undefined;
  const marked = formatOf(current).bom ? (formatOf(current).encoding === "utf-8" ? 3 : 2) : 0;
  for (const text of new Set([shown, shown.replaceAll("\n", "\r\n")])) {
    const restored = ({ encoding }: TextFormat) => redactor.restore(text, decodeLossy(current, encoding));
    for await (const spelled of spellings(current, restored)) {
      const added = Buffer.from(spelled.subarray(marked));
      if (added.length !== length) continue;
      // A file of its old size has lost the addition, even if it ends in the same text.
      const places = current.length === offset ? [] : [offset, current.length - length];
      const at = places.find((at) => at >= 0 && added.equals(current.subarray(at, at + length)));
      if (at !== undefined) return Buffer.concat([current.subarray(0, at), current.subarray(at + length)]);
    }
  }
  return undefined;
}
