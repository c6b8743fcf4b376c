import { Failure } from "../../base/failure.ts";
import { unifiedDiff } from "../../files/edit/unified_diff.ts";

/** What an editor makes of a document. */
export interface Edited {
  readonly bytes: Uint8Array;
  /** Redacted, and empty if nothing changes. */
  readonly patch: string;
  /** Of replacements or cells. */
  readonly count: number;
  /** What the caller should know beyond the diff. */
  readonly notes?: readonly string[];
}

export function wouldShow(secret: string): Failure {
  return new Failure(
    "refused",
    `After this change ${secret} would no longer be recognised as a secret, and would be shown. Keep the label before it.`,
  );
}

/** A diff whose hunks name a place, such as "slide 3", since a document has no line numbers. */
export function labelledDiff(label: string, before: string, after: string): string {
  return unifiedDiff(before && `${before}\n`, after && `${after}\n`).replace(
    /^@@ .* @@$/gm,
    () => `@@ ${label} @@`,
  );
}
