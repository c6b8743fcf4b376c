import { Failure } from "../../../platform/failure.ts";
import { hasPlaceholder, placeholderSpans, type Redactor, scanNotice } from "../../../policy/redactor.ts";

const marks = (text: string): number => text.split("[REDACTED").length;

/** Drops our notice from text that was read and is being written back whole. */
export function withoutScanNotice(content: string): string {
  const notice = scanNotice(content);
  const at = notice === undefined ? -1 : content.lastIndexOf(`\n${notice}`);
  return at < 0
    ? content
    : content.slice(0, at) + content.slice(at + `\n${notice}`.length).replace(/^\n$/, "");
}

/** What to write, given new text that was based on the redacted `original`. No secret is lost or exposed. */
export function withSecretsRestored(proposed: string, original: string, redactor: Redactor): string {
  if (!proposed.includes("[REDACTED")) return proposed;
  const restored = redactor.restore(proposed, original);
  if (marks(restored) > marks(original) && redactor.redact(original) !== original) {
    throw new Failure(
      "input",
      "A [REDACTED:…] placeholder was altered, so its secret would be lost. Keep each exactly as it was read.",
    );
  }
  if (!hasPlaceholder(proposed) || redactor.key === undefined) return restored;
  const placeholdersOf = (text: string) => placeholderSpans(text).map((span) => text.slice(...span));
  const stillHidden = new Set(placeholdersOf(redactor.redact(restored)));
  const exposed = placeholdersOf(proposed).find((placeholder) => !stillHidden.has(placeholder));
  if (exposed === undefined) return restored;
  throw new Failure(
    "refused",
    `After this change ${exposed} would no longer be recognised as a secret, and would be shown. Keep the text around it, or remove it whole.`,
  );
}
