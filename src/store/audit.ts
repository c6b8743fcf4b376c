import type { FailureKind } from "../platform/failure.ts";
import type { Store } from "./store.ts";

/** `failed` is a result that reports a failure, such as a command's exit code; `pending` awaits the person. */
export type Outcome = "ok" | "dry_run" | "pending" | "failed" | FailureKind;

export interface AuditEntry {
  /** Milliseconds since the epoch. */
  readonly at: number;
  readonly pid: number | null;
  readonly principal: string;
  readonly tool: string;
  /** JSON, already free of secrets, codes and file contents. */
  readonly args: string;
  readonly outcome: Outcome;
  readonly detail: string | null;
  /** What allowed a change, such as "once by dialog" or "session grant". */
  readonly approval: string | null;
  readonly duration_ms: number;
}

export interface AuditRow extends AuditEntry {
  readonly id: number;
}

export class Audit {
  constructor(private readonly store: Store, readonly maxEntries: number) {}

  append(entry: AuditEntry): void {
    this.store.run(
      `INSERT INTO audit (at, pid, principal, tool, args, outcome, detail, approval, duration_ms)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      entry.at,
      entry.pid,
      entry.principal,
      entry.tool,
      entry.args,
      entry.outcome,
      entry.detail,
      entry.approval,
      entry.duration_ms,
    );
  }

  /** The newest rows, oldest first. */
  recent(count: number): AuditRow[] {
    return this.store.all<AuditRow>("SELECT * FROM audit ORDER BY id DESC LIMIT ?", count).reverse();
  }
}
