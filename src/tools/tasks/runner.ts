/** Starts this server's tasks, within the limits, and records how each one ends. */
import { setTimeout as sleep } from "node:timers/promises";
import { randomId } from "../../base/digest.ts";
import { asFailure, Failure } from "../../base/failure.ts";
import { counted } from "../../base/wording.ts";
import { NotApplied } from "../../gate/call.ts";
import type { Server } from "../../gate/server.ts";
import type { Store } from "../../store/store.ts";
import { type Assignment, Conversation, LimitReached } from "./conversation.ts";
import { type Provider, withoutKey } from "./providers.ts";
import {
  hasEnded,
  INTERRUPTED,
  type Task,
  Tasks,
  type TaskStatus,
  type TaskTerms,
  type TaskWork,
} from "./records.ts";
import { Toolbox } from "./toolbox.ts";

const HOUR_MS = 3_600_000;
/** How often to look for what another server did: ended a task, made room, or asked to cancel one. */
const POLL_MS = 250;
const MAX_ERROR_CHARS = 600;

class Interruption extends Failure {}

interface Live {
  readonly controller: AbortController;
  readonly ended: Promise<void>;
}

export class TaskRunner {
  readonly tasks: Tasks;
  readonly #live = new Map<string, Live>();

  constructor(private readonly server: Server & { readonly store: Store }) {
    this.tasks = new Tasks(server.store);
  }

  requireRoom(): void {
    const { max_per_hour } = this.server.settings.config.tasks;
    const oldest = this.tasks.startedSince(Date.now() - HOUR_MS)[max_per_hour - 1];
    if (oldest) {
      const limit = `${counted(max_per_hour, "task")} an hour (tasks.max_per_hour)`;
      const minutes = Math.ceil((oldest.started_at + HOUR_MS - Date.now()) / 60_000);
      throw new NotApplied("limit", `The limit is ${limit}. Try again in ${counted(minutes, "minute")}.`);
    }
  }

  /** Returns the new task's id at once. Beyond `tasks.max_concurrent`, it waits for its turn. */
  start(principal: string, terms: TaskTerms, assignment: Assignment): string {
    const { store, serverId, settings } = this.server;
    const id = randomId("task");
    store.transaction(() => {
      this.requireRoom();
      this.tasks.forgetBefore(Date.now() - settings.config.tasks.keep_days * 24 * HOUR_MS);
      this.tasks.add({ id, server_id: serverId, principal, terms });
    });
    const controller = new AbortController();
    const ended = this.#run(id, terms, assignment, controller)
      .catch((error) => console.error(`Cannot record the end of ${id}: ${asFailure(error).message}`))
      .finally(() => this.#live.delete(id));
    this.#live.set(id, { controller, ended });
    return id;
  }

  cancel(id: string): void {
    this.tasks.requestCancel(id);
    this.#live.get(id)?.controller.abort(new Failure("cancelled", "It was cancelled on request."));
  }

  /** The task once it has ended, or as it stands when the time is up. `onStep` hears of each new step. */
  async settled(
    id: string,
    { seconds, signal, onStep }: { seconds: number; signal?: AbortSignal; onStep?(task: Task): void },
  ): Promise<Task> {
    const deadline = Date.now() + seconds * 1000;
    for (let steps = 0;;) {
      const task = this.tasks.get(id);
      if (task === undefined) throw new Failure("input", `${id} is no longer on record.`);
      if (hasEnded(task) || Date.now() >= deadline) return task;
      if (task.work.steps > steps) onStep?.(task);
      steps = task.work.steps;
      const pause = sleep(Math.min(POLL_MS, deadline - Date.now()), undefined, { signal });
      await Promise.race([pause, this.#live.get(id)?.ended ?? pause]);
    }
  }

  async close(): Promise<void> {
    const live = [...this.#live.values()];
    for (const { controller } of live) controller.abort(new Interruption("cancelled", INTERRUPTED));
    await Promise.all(live.map(({ ended }) => ended));
  }

  async #run(
    id: string,
    terms: TaskTerms,
    assignment: Assignment,
    controller: AbortController,
  ): Promise<void> {
    const { signal } = controller;
    const record = (status: TaskStatus, work: TaskWork) =>
      this.tasks.update(id, status, this.#scrubbed(work, assignment.provider));
    const delegation = { folder: terms.workspace, allows: terms.access, changeId: terms.change_id };
    const toolbox = new Toolbox(this.server, { principal: id, signal, delegation }, assignment.hasTools);
    const conversation = new Conversation(assignment, toolbox, signal, (work) => record("running", work));

    const outOfTime = new LimitReached(
      "time",
      `It was not done after ${terms.timeout_ms / 1000} s (timeout).`,
    );
    let timeout: ReturnType<typeof setTimeout> | undefined;
    const watch = setInterval(() => this.tasks.cancelRequested(id) && this.cancel(id), POLL_MS);
    try {
      while (!this.tasks.takeTurn(id, this.server.settings.config.tasks.max_concurrent)) {
        await sleep(POLL_MS, undefined, { signal });
      }
      timeout = setTimeout(() => controller.abort(outOfTime), terms.timeout_ms);
      await conversation.run();
      record("completed", conversation.work);
    } catch (error) {
      const end = asFailure(signal.aborted ? signal.reason : error);
      const status = end instanceof Interruption
        ? "interrupted"
        : end.kind === "cancelled"
        ? "cancelled"
        : "failed";
      const limit_reached = end instanceof LimitReached ? end.limit : undefined;
      record(status, { ...conversation.work, reason: end.message, limit_reached });
    } finally {
      clearTimeout(timeout);
      clearInterval(watch);
    }
  }

  #scrubbed(work: TaskWork, provider: Provider): TaskWork {
    const scrub = (text: string) => this.server.recordRedactor.redact(withoutKey(text, provider));
    return {
      ...work,
      answer: work.answer && scrub(work.answer),
      errors: work.errors.map((error) => scrub(error).slice(0, MAX_ERROR_CHARS)),
      reason: work.reason && scrub(work.reason),
    };
  }
}
