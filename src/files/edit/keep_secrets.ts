import { Failure, orUndefined } from "../../base/failure.ts";
import { hasPlaceholder, placeholderSpans, type Redactor } from "../../policy/redactor.ts";
import { findSecrets } from "../../policy/secret_patterns.ts";

const placeholdersOf = (text: string): string[] => placeholderSpans(text).map((span) => text.slice(...span));
const marks = (text: string): number => text.split("[REDACTED").length;

const SCAN_NOTICE = /\r?\n--- Security Scan ---\r?\nRedacted: [a-z_, ]+\. Placeholders left [^\n]*\s*$/;
const CUT_NOTE =
  /\n\[(Cut after line|Cut inside a long line|Cut here|Output cut here|Only the (last|end of))[^\n]*\]\s*$/;

/** Text that was read and is being written back whole, without what we added to it. */
export function withoutOurNotes(content: string, path: string): string {
  const text = content.replace(SCAN_NOTICE, "");
  if (!CUT_NOTE.test(text)) return text;
  throw new Failure(
    "input",
    `The content ends with the note of a cut-off read, so it is only part of ${path}. Use fs_edit.`,
  );
}

/** What to write, given new text that was based on the redacted `original`. No secret is lost or exposed. */
export function withSecretsRestored(proposed: string, original: string, redactor: Redactor): string {
  if (!proposed.includes("[REDACTED")) return proposed;
  const restored = redactor.restore(proposed, original);
  const dropsOne = () =>
    placeholdersOf(redactor.redact(original)).some((placeholder) => !proposed.includes(placeholder));
  if (marks(restored) > marks(original) && dropsOne()) {
    throw new Failure(
      "input",
      "A [REDACTED:…] placeholder was altered, so its secret would be lost. Keep each exactly as it was read.",
    );
  }
  if (!hasPlaceholder(proposed) || redactor.key === undefined) return restored;
  const stillHidden = new Set(placeholdersOf(redactor.redact(restored)));
  const exposed = placeholdersOf(proposed).find((placeholder) => !stillHidden.has(placeholder));
  if (exposed === undefined) return restored;
  throw new Failure(
    "refused",
    `After this change ${exposed} would no longer be recognised as a secret, and would be shown. Keep the text around it, or remove it whole.`,
  );
}

export interface HiddenSecret {
  readonly value: string;
  readonly placeholder: string;
}

/** The secrets that are redacted in `original`. One that a URL escapes is also given as it reads unescaped. */
export function hiddenSecrets(original: string, redactor: Redactor): HiddenSecret[] {
  const types = new Map(
    findSecrets(original).map(({ start, end, type }) => [original.slice(start, end), type]),
  );
  return [...types].flatMap(([secret, type]) =>
    [...new Set([secret, orUndefined(() => decodeURIComponent(secret)) ?? secret])]
      .map((value) => ({ value, placeholder: redactor.placeholder(secret, type) }))
  );
}

/** Throw this only for a secret that the caller can also read in clear, or the refusal would confirm a guess. */
export function halfReplaced({ placeholder }: HiddenSecret, path: string): Failure {
  return new Failure(
    "refused",
    `The text to replace also stands inside ${placeholder} in ${path}, where it would stay as it is. Nothing was ` +
      "changed. To change both, first replace that placeholder with its new value (escaped, in a URL). To keep " +
      "it, add surrounding text to what you replace.",
  );
}
