/** Works out what a write or an edit would put in a file. Nothing is written here. */
import { Buffer } from "node:buffer";
import { sha256 } from "../../base/digest.ts";
import { Failure } from "../../base/failure.ts";
import {
  decodeLossy,
  encodeText,
  formatOf,
  isValidText,
  namedFormat,
  type TextFormat,
} from "../../base/text.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import { hasPlaceholder, type Redactor } from "../../policy/redactor.ts";
import { findSecrets } from "../../policy/secret_patterns.ts";
import type { JobContext } from "../../workers/job.ts";
import { documentKind, isStoredAsText } from "../document_kind.ts";
import { undecodable, wholeTextOf } from "../read/decoding.ts";
import { RegularFile, typeName } from "../read/regular_file.ts";
import { type EditedText, unedited } from "./edited_text.ts";
import { halfReplaced, hiddenSecrets, withoutOurNotes, withSecretsRestored } from "./keep_secrets.ts";
import { type Replacement, splice } from "./splice.ts";
import { unifiedDiff } from "./unified_diff.ts";

const TAIL_BYTES = 64 * 1024;

interface Target {
  readonly path: CheckedPath<"write">;
  readonly encoding?: string;
  readonly expectedSha256?: string;
}

export interface NewContent {
  readonly bytes: Uint8Array;
  /** The hash of what is there now; null if nothing is, or if an append had no need to know. */
  readonly replaces: string | null;
  /** Redacted. */
  readonly patch: string;
}

function openIfExists(path: string): RegularFile | undefined {
  const found = lstatIfExists(path);
  if (found && !found.isFile) throw new Failure("input", `cannot write ${path}: it is a ${typeName(found)}.`);
  const kind = documentKind(path);
  if (found?.size && kind && !isStoredAsText(kind)) {
    throw new Failure(
      "input",
      `${path} is a document. Changing it as text would destroy it, so that is refused.`,
    );
  }
  return found && new RegularFile(path);
}

export function requireHash({ path, expectedSha256 }: Target, actual: string | null): void {
  if (expectedSha256 === undefined || expectedSha256.toLowerCase() === actual) return;
  const now = actual === null ? "does not exist" : `has changed: its sha256 is now ${actual}`;
  throw new Failure("conflict", `Conflict: ${path} ${now}. Nothing was written. Read it again first.`);
}

/** The text being overwritten, or undefined if it is too large or not text. */
function textIfAny(file: RegularFile, encoding: string | undefined): string | undefined {
  try {
    return wholeTextOf(file, encoding).text;
  } catch (error) {
    if (error instanceof Failure && error.kind !== "system") return undefined;
    throw error;
  }
}

/** The bytes that add `text` to a file, in the encoding and with the line endings that it ends with. */
function continuing(file: RegularFile, format: TextFormat, text: string): Promise<Uint8Array> {
  const start = Math.max(0, file.size - TAIL_BYTES);
  const bytes = file.slice(start - start % 2, file.size);
  // The slice may start inside a character.
  const isValid = (start === 0 ? [0] : [0, 1, 2, 3]).some((skip) =>
    isValidText(bytes.subarray(skip), format)
  );
  // ASCII can be added to a file in any 8-bit encoding.
  if (!isValid && /[^\0-\x7f]/.test(text)) throw undecodable(file.path, format);
  const tail = decodeLossy(bytes, format.encoding);
  const crlf = tail[tail.lastIndexOf("\n") - 1] === "\r" && !text.includes("\r");
  return encodeText(crlf ? text.replaceAll("\n", "\r\n") : text, { ...format, bom: false });
}

/**
 * Lets a caller search for a token that it wrote.
 * Passwords can be guessed, so a search for one is not redacted and never matches.
 */
export function redactedSearch(sought: string, redactor: Redactor): string {
  return findSecrets(sought).some(({ type }) => type === "password") ? sought : redactor.redact(sought);
}

export async function write(
  request: Target & { content: string; append: boolean },
  context: JobContext,
): Promise<NewContent> {
  const { path, encoding, append } = request;
  using file = openIfExists(path);
  const replaces = file && (!append || request.expectedSha256) ? file.sha256(context) : null;
  requireHash(request, replaces);

  const content = withoutOurNotes(request.content, path);
  const existing = file?.size ? formatOf(file.slice(0, 4), encoding) : undefined;
  // Restoring a placeholder needs the old text, so then a file that does not decode is an error.
  const original = file && hasPlaceholder(content)
    ? wholeTextOf(file, encoding).text
    : file && !append
    ? textIfAny(file, encoding)
    : "";
  const text = withSecretsRestored(content, original ?? "", context.redactor);
  // Reading hides a byte order mark, so writing back must not lose it unless an encoding is named.
  const format = existing && encoding === undefined ? existing : namedFormat(encoding ?? "utf-8");
  const bytes =
    await (file && existing && append ? continuing(file, existing, text) : encodeText(text, format));
  const patch = unifiedDiff(
    append ? "" : context.redactor.redact(original ?? ""),
    context.redactor.redactForReview(content),
  );
  return {
    bytes,
    replaces,
    patch: original === undefined ? `\\ The old content is not text, or too large to show\n${patch}` : patch,
  };
}

/** `change` sees the file as the caller did. It can then neither probe a secret nor cut one open. */
export async function changedText(
  request: Target,
  redactor: Redactor,
  change: (seen: string, original: string) => EditedText,
): Promise<NewContent & { count: number }> {
  const { path } = request;
  using file = openIfExists(path);
  if (!file) throw new Failure("input", `${path} does not exist. To create it, use fs_write.`);
  const { bytes, format, text: original } = wholeTextOf(file, request.encoding);
  const replaces = sha256(bytes);
  requireHash(request, replaces);
  if (format.encoding !== "utf-8" && Buffer.compare(await encodeText(original, format), bytes) !== 0) {
    throw new Failure(
      "input",
      `${path} would not come back byte for byte from ${format.encoding}, so it is not edited.`,
    );
  }

  const seen = redactor.redact(original);
  const { text, kept, count } = change(seen, original);
  const restored = withSecretsRestored(text, original, redactor);
  const marked = format.bom ? `\ufeff${restored}` : restored;
  return {
    bytes: await encodeText(marked, format),
    replaces,
    patch: redactor.redactForReview(unifiedDiff(seen, text, kept)),
    count,
  };
}

export function edit(
  request: Target & { edits: readonly Replacement[] },
  { redactor, checkpoint }: JobContext,
): Promise<NewContent & { count: number }> {
  const { path, edits } = request;
  return changedText(request, redactor, (seen, original) => {
    let edited = unedited(seen);
    for (const [i, replacement] of edits.entries()) {
      checkpoint();
      const old_str = redactedSearch(replacement.old_str, redactor);
      edited = splice(
        edited,
        { ...replacement, old_str },
        edits.length > 1 ? `${path} (edit ${i + 1})` : path,
      );
    }
    if (edited.text === seen) {
      throw new Failure("input", `The edit leaves ${path} as it is: new_str equals old_str.`);
    }
    const everywhere = edits.filter(({ replace_all }) => replace_all);
    if (everywhere.length === 0 || seen === original) return edited;
    const missed = hiddenSecrets(original, redactor).find(({ value, placeholder }) =>
      everywhere.some(({ old_str }) => value.includes(old_str)) && seen.includes(value) &&
      edited.text.includes(placeholder)
    );
    if (missed) throw halfReplaced(missed, path);
    return edited;
  });
}
