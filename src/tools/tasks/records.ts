/** Delegated tasks, shared by all servers so that limits and results outlive any one of them. */
import { runningServers } from "../../store/servers.ts";
import type { Store } from "../../store/store.ts";

export type TaskStatus = "queued" | "running" | "completed" | "failed" | "cancelled" | "interrupted";

export const hasEnded = ({ status }: Task): boolean => status !== "queued" && status !== "running";

export interface Tokens {
  readonly input: number;
  readonly output: number;
  readonly total: number;
  /** Part of `input`. */
  readonly cache_read: number;
  /** Part of `output`. */
  readonly reasoning: number;
}

export interface Price {
  readonly input_per_million: number;
  readonly output_per_million: number;
  readonly currency: string;
}

/** What was fixed when the task began. */
export interface TaskTerms {
  readonly provider: string;
  readonly model: string;
  readonly default_model: boolean;
  readonly workspace: string;
  readonly access: "read" | "write" | "delete";
  readonly timeout_ms: number;
  /** Notes on limits that were lower than the caller asked for. */
  readonly notes: readonly string[];
  /** The start of the prompt. The rest is not kept. */
  readonly title: string;
  readonly change_id: string;
  readonly price?: Price;
  /** What the client that asked calls itself. */
  readonly client?: string;
  /** How long it waited for its turn, once that has come. */
  readonly queued_ms?: number;
}

/** The task's results so far. */
export interface TaskWork {
  readonly steps: number;
  readonly tokens: Tokens | null;
  /** The last thing that the model said. */
  readonly answer: string | null;
  /** Tool calls and requests that went wrong along the way. */
  readonly errors: readonly string[];
  readonly notes: readonly string[];
  /** Why it ended, unless it completed. */
  readonly reason?: string;
  readonly limit_reached?: "steps" | "tokens" | "time";
}

export interface Task {
  readonly id: string;
  readonly server_id: string;
  readonly principal: string;
  readonly status: TaskStatus;
  readonly started_at: number;
  /** When it ended, or last took a step. */
  readonly updated_at: number;
  readonly terms: TaskTerms;
  readonly work: TaskWork;
}

type Row = Omit<Task, "terms" | "work"> & { readonly terms: string; readonly work: string };

const UNFINISHED = "status IN ('queued', 'running')";

export const NO_WORK: TaskWork = { steps: 0, tokens: null, answer: null, errors: [], notes: [] };
export const INTERRUPTED = "The server stopped before the task finished.";

export class Tasks {
  constructor(private readonly store: Store) {}

  add({ id, server_id, principal, terms }: Pick<Task, "id" | "server_id" | "principal" | "terms">): void {
    const now = Date.now();
    this.store.run(
      "INSERT INTO tasks VALUES (?, ?, ?, 'queued', 0, ?, ?, ?, ?)",
      id,
      server_id,
      principal,
      now,
      now,
      JSON.stringify(terms),
      JSON.stringify(NO_WORK),
    );
  }

  update(id: string, status: TaskStatus, work: TaskWork): void {
    const sql = "UPDATE tasks SET status = ?, work = ?, updated_at = ? WHERE id = ?";
    this.store.run(sql, status, JSON.stringify(work), Date.now(), id);
  }

  get(id: string): Task | undefined {
    return this.#select("id = ?", id)[0];
  }

  /** Sets a queued task running if fewer than `most` are running or ahead of it. */
  takeTurn(id: string, most: number): boolean {
    this.#markOrphans();
    const hasTurn = () =>
      this.store.get(
        `SELECT 1 FROM tasks AS own WHERE id = ? AND ? > (SELECT count(*) FROM tasks
          WHERE status = 'running' OR (status = 'queued' AND rowid < own.rowid))`,
        id,
        most,
      ) !== undefined;
    // Looks first, so that waiting takes no write lock.
    return hasTurn() && this.store.transaction(() => {
      if (!hasTurn()) return false;
      this.store.run(
        "UPDATE tasks SET status = 'running', updated_at = ?1, " +
          "terms = json_set(terms, '$.queued_ms', ?1 - started_at) WHERE id = ?2",
        Date.now(),
        id,
      );
      return true;
    });
  }

  /** Newest first. */
  startedSince(time: number): Task[] {
    return this.#select("started_at > ?", time);
  }

  /** All unfinished tasks, and this many finished ones. Newest first. */
  latest(ended: number): Task[] {
    const newest = `SELECT id FROM tasks WHERE NOT ${UNFINISHED} ORDER BY started_at DESC LIMIT ?`;
    return this.#select(`${UNFINISHED} OR id IN (${newest})`, ended);
  }

  /** Any server may ask; the one that runs the task acts on it. */
  requestCancel(id: string): void {
    this.store.run("UPDATE tasks SET cancel_requested = 1 WHERE id = ?", id);
  }

  cancelRequested(id: string): boolean {
    return this.store.get("SELECT 1 FROM tasks WHERE id = ? AND cancel_requested", id) !== undefined;
  }

  forgetBefore(time: number): void {
    this.store.run(`DELETE FROM tasks WHERE updated_at < ? AND NOT ${UNFINISHED}`, time);
  }

  #select(condition: string, ...values: (string | number)[]): Task[] {
    this.#markOrphans();
    return this.store.all<Row>(`SELECT * FROM tasks WHERE ${condition} ORDER BY started_at DESC`, ...values)
      .map((row) => ({ ...row, terms: JSON.parse(row.terms), work: JSON.parse(row.work) }));
  }

  /** A server that was killed could not mark its own tasks as interrupted. */
  #markOrphans(): void {
    const owners = this.store.all<{ id: string }>(
      `SELECT DISTINCT server_id AS id FROM tasks WHERE ${UNFINISHED}`,
    );
    if (owners.length === 0) return;
    const alive = new Set(runningServers(this.store).map((server) => server.id));
    for (const { id } of owners.filter((owner) => !alive.has(owner.id))) {
      this.store.run(
        "UPDATE tasks SET status = 'interrupted', work = json_set(work, '$.reason', ?) " +
          `WHERE server_id = ? AND ${UNFINISHED}`,
        INTERRUPTED,
        id,
      );
    }
  }
}
