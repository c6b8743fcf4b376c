/**
 * The log of file changes. Each row is written before its action, so it also shows what a crash interrupted.
 */
import { randomId } from "../base/digest.ts";
import type { Store } from "../store/store.ts";
import { bytesToKeep, type FileAction } from "./file_action.ts";
import type { Attempt } from "./jobs/attempt.ts";

/** Counted for each row, so that changes which keep nothing still use up the budget. */
const ROW_BYTES = 1024;

/** An open action that is older has been abandoned. */
const LONGEST_ACTION_MS = 60_000;

export interface ChangeHeader {
  readonly id: string;
  readonly principal: string;
  readonly tool: string;
  readonly title: string;
}

export interface ChangeRecord extends ChangeHeader {
  /** When it began, in milliseconds since the epoch. */
  readonly at: number;
  /** It stopped before its end. What it did until then can be undone. */
  readonly interrupted: boolean;
}

export interface Patch {
  readonly text: string;
  /** Secret scanning was on when it was made. */
  readonly redacted: boolean;
}

/** What it displaced is already kept under `token`. */
export interface FinishedAction extends Pick<Attempt, "action" | "token"> {
  readonly patch?: Patch;
}

/** An action's row in history. */
export interface ActionRecord extends Pick<Attempt, "action" | "token" | "method"> {
  readonly id: number;
  readonly changeId: string;
  readonly at: number;
  /** Shared by an action, its undo, the undo of that and so on. It is the first one's token. */
  readonly lineage: string;
  /** True for an undo of the lineage's first action, false for that action and its redos. */
  readonly inverted: boolean;
}

interface ActionRow extends Omit<ActionRecord, "action" | "inverted" | "method"> {
  readonly action: string;
  readonly inverted: number;
  readonly method: Attempt["method"] | null;
}

export class History {
  constructor(private readonly store: Store) {}

  /** Ids are short enough to type, so they can collide. */
  unusedId(): string {
    const id = randomId("chg");
    return this.change(id) ? this.unusedId() : id;
  }

  /** Makes several writes as one. */
  together<T>(writes: () => T): T {
    return this.store.transaction(writes);
  }

  /** Adds the row of an action that is about to be prepared. */
  begin(
    change: ChangeHeader,
    attempt: Omit<ActionRecord, "id" | "changeId" | "at">,
    patch?: Patch,
  ): ActionRecord {
    const at = Date.now();
    const id = this.store.transaction(() => {
      const { id, principal, tool, title } = change;
      this.store.run(
        "INSERT OR IGNORE INTO changes VALUES (?, ?, ?, ?, ?, 0)",
        id,
        at,
        principal,
        tool,
        title,
      );
      return this.store.get<{ id: number }>(
        "INSERT INTO change_actions VALUES (NULL, ?, ?, 'open', ?, ?, ?, ?, 0, ?, ?, ?) RETURNING id",
        id,
        at,
        attempt.token,
        attempt.method ?? null,
        attempt.lineage,
        Number(attempt.inverted),
        JSON.stringify(attempt.action),
        patch?.text ?? null,
        Number(patch?.redacted ?? false),
      )?.id ?? 0;
    });
    return { ...attempt, id, changeId: change.id, at };
  }

  /** Records how the action will be committed, for recovery. */
  ready(id: number, { action, method }: Attempt): void {
    this.store.run(
      "UPDATE change_actions SET action = ?, method = ? WHERE id = ?",
      JSON.stringify(action),
      method ?? null,
      id,
    );
  }

  done(id: number, action: FileAction): void {
    this.store.transaction(() => {
      this.store.run(
        `UPDATE change_actions SET status = 'done', action = ?, size = ? + ifnull(octet_length(patch), 0)
         WHERE id = ?`,
        JSON.stringify(action),
        ROW_BYTES + bytesToKeep(action) + (action.op === "rewrite" && action.written ? action.bytes : 0),
        id,
      );
      if (action.op !== "create" || action.source.type !== "kept" || action.source.shared) return;
      // The restored content was moved out of history, so it no longer counts against the budget.
      this.store.run(
        `UPDATE change_actions SET size = ?1
         WHERE token = ?2 AND lineage = (SELECT lineage FROM change_actions WHERE id = ?3)`,
        ROW_BYTES,
        action.source.token,
        id,
      );
    });
  }

  /** Adds, all at once, actions that a command has already done. */
  addFinished(change: ChangeHeader, finished: readonly FinishedAction[]): void {
    this.store.transaction(() => {
      for (const { action, token, patch } of finished) {
        this.done(this.begin(change, { action, token, lineage: token, inverted: false }, patch).id, action);
      }
    });
  }

  /** A point in the log. Every action that has not happened yet will be among those `after` it. */
  position(): number {
    return this.store.get<{ id: number }>(
      `SELECT coalesce((SELECT min(id) - 1 FROM change_actions WHERE status <> 'done' AND status = 'open' AND at > ?),
         (SELECT max(id) FROM change_actions), 0) AS id`,
      Date.now() - LONGEST_ACTION_MS,
    )?.id ?? 0;
  }

  after(position: number): ActionRecord[] {
    return this.#actions("id > ? ORDER BY id", position);
  }

  /** Drops rows, and the changes that are left with none. */
  forget(records: readonly Pick<ActionRecord, "id" | "changeId">[]): void {
    this.store.transaction(() => {
      for (const { id, changeId } of records) {
        this.store.run("DELETE FROM change_actions WHERE id = ?", id);
        this.store.run(
          "DELETE FROM changes WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM change_actions WHERE change_id = ?1)",
          changeId,
        );
      }
    });
  }

  markInterrupted(changeId: string): void {
    this.store.run("UPDATE changes SET interrupted = 1 WHERE id = ?", changeId);
  }

  /** Actions that were begun and have no known outcome. */
  open(): ActionRecord[] {
    return this.#actions("status <> 'done' AND status = 'open'");
  }

  /** Open actions that no server seems to be working on. */
  abandoned(): ActionRecord[] {
    return this.open().filter(({ at }) => at < Date.now() - LONGEST_ACTION_MS);
  }

  /** Actions that can no longer be undone, and whose kept content is still to be removed. */
  expired(): ActionRecord[] {
    return this.#actions("status <> 'done' AND status = 'expired'");
  }

  /** Newest first. */
  holdingGitObjects(): ActionRecord[] {
    return this.#actions("status = 'done' AND action ->> 'op' = 'objects' ORDER BY id DESC");
  }

  /** Sets the bytes that an action without a diff is counted as keeping. */
  resize(id: number, bytes: number): void {
    this.store.run("UPDATE change_actions SET size = ?1 WHERE id = ?2 AND size <> ?1", ROW_BYTES + bytes, id);
  }

  expire(ids: readonly number[]): void {
    this.store.run(
      "UPDATE change_actions SET status = 'expired' WHERE id IN (SELECT value FROM json_each(?))",
      JSON.stringify(ids),
    );
  }

  /** Expires whole changes older than `oldest` or beyond `maxBytes`, but none made after `spareSince`. */
  expireBeyond(
    { maxBytes, oldest, spareSince }: { maxBytes: number; oldest: number; spareSince: number },
  ): void {
    this.store.run(
      `UPDATE change_actions SET status = 'expired' WHERE status = 'done' AND change_id IN (
         SELECT change_id FROM (
           SELECT change_id, max(at) AS last, sum(sum(size)) OVER (ORDER BY max(id) DESC) AS total
           FROM change_actions WHERE status = 'done' GROUP BY change_id
         ) WHERE last < ? AND (last < ? OR total > ?))`,
      spareSince,
      oldest,
      maxBytes,
    );
  }

  /** Gives up on open actions that no server has been able to settle since `time`. */
  expireOpenBefore(time: number): void {
    this.expire(this.open().filter(({ at }) => at < time).map(({ id }) => id));
  }

  /** The space that counts against the budget. */
  size(): number {
    return this.store.get<{ size: number }>("SELECT total(size) AS size FROM change_actions")?.size ?? 0;
  }

  change(id: string): ChangeRecord | undefined {
    const row = this.store.get<ChangeRecord>("SELECT * FROM changes WHERE id = ?", id);
    return row && { ...row, interrupted: Boolean(row.interrupted) };
  }

  /** The changes with their actions, by their last action, newest first. `before` is the id of a change to start after. */
  *newestFirst(before?: string): Generator<[id: string, ActionRecord[]], void> {
    let below = before === undefined ? Number.MAX_SAFE_INTEGER : this.actionsOf(before).at(-1)?.id ?? 0;
    while (true) {
      const row = this.store.get<{ id: number; change_id: string }>(
        `SELECT id, change_id FROM change_actions AS this WHERE id < ? AND status = 'done' AND NOT EXISTS (
           SELECT 1 FROM change_actions WHERE change_id = this.change_id AND id > this.id AND status = 'done'
         ) ORDER BY id DESC LIMIT 1`,
        below,
      );
      if (row === undefined) return;
      below = row.id;
      yield [row.change_id, this.actionsOf(row.change_id)];
    }
  }

  /** In the order in which they happened. */
  actionsOf(changeId: string): ActionRecord[] {
    return this.#actions("change_id = ? AND status = 'done' ORDER BY id", changeId);
  }

  /** The last action of a lineage: the one whose effect is on the disk. */
  latestOf(record: ActionRecord): ActionRecord {
    return this.#actions("lineage = ? AND status = 'done' ORDER BY id DESC LIMIT 1", record.lineage)[0] ??
      record;
  }

  patchOf(id: number): Patch | undefined {
    const row = this.store.get<{ text: string; redacted: number }>(
      "SELECT patch AS text, patch_redacted AS redacted FROM change_actions WHERE id = ? AND patch IS NOT NULL",
      id,
    );
    return row && { text: row.text, redacted: row.redacted === 1 };
  }

  #actions(condition: string, ...values: (string | number)[]): ActionRecord[] {
    return this.store.all<ActionRow>(
      `SELECT id, change_id AS changeId, at, token, method, lineage, inverted, action
       FROM change_actions WHERE ${condition}`,
      ...values,
    ).map((row) => ({
      ...row,
      action: JSON.parse(row.action),
      inverted: row.inverted === 1,
      method: row.method ?? undefined,
    }));
  }
}
