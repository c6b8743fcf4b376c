import { describeEntries, type EntryOutcome } from "../base/entry_outcomes.ts";
import type { Failure } from "../base/failure.ts";
import type { Redactor } from "../policy/redactor.ts";
import type { AuditEntry, Outcome } from "../store/audit.ts";
import { auditedText } from "../store/audit_summary.ts";

/** How each path went, in a call that goes on past those that fail. */
export class BatchOutcomes {
  readonly #failures = new Map<string, Failure | undefined>();

  /** A later word on a path replaces an earlier one, since a change may be planned more than once. */
  set(path: string, failure?: Failure): void {
    this.#failures.set(path, failure);
  }

  /** What the audit says of a call that ended as `whole`. Undefined if no path failed. */
  audited(whole: Outcome, redactor: Redactor): Pick<AuditEntry, "outcome" | "detail"> | undefined {
    const kinds = new Set(this.#failures.values().map((failure): Outcome => failure?.kind ?? "ok"));
    const someDone = kinds.delete("ok");
    // With any other outcome, the call as a whole was stopped, for a reason of its own.
    if (kinds.size === 0 || !["ok", "failed", "input", ...kinds].includes(whole)) return undefined;
    const [only = whole] = kinds.size === 1 ? kinds : [];
    const entries = [...this.#failures].map(([path, failure]): EntryOutcome => (
      // Only the first line, since later ones may quote a file.
      { path, outcome: failure?.kind ?? "ok", message: failure?.message.split("\n", 1).join() ?? "" }
    ));
    return {
      outcome: someDone || whole === "ok" ? "partial" : only,
      detail: describeEntries(entries, (text) => auditedText(text, redactor)),
    };
  }
}
