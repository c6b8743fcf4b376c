/** A task as its caller sees it. */
import * as z from "zod";
import { filesChangedBy } from "../../changes/timeline.ts";
import type { Call } from "../../gate/call.ts";
import { jsonOutput } from "../../gate/tool.ts";
import { hasEnded, type Task } from "./records.ts";
import { TaskRunner } from "./runner.ts";
import { costOf } from "./usage.ts";

const SECONDS = z.int().min(0).max(600).optional();
export const WAIT = { wait_seconds: SECONDS, esperar_segundos: SECONDS.describe("Same as wait_seconds") };

export const secondsToWait = (args: { wait_seconds?: number; esperar_segundos?: number }): number =>
  args.wait_seconds ?? args.esperar_segundos ?? 0;

export function waitFor(call: Call, id: string, seconds: number): Promise<Task> {
  return call.server.service(TaskRunner).settled(id, {
    seconds,
    signal: call.signal,
    onStep: ({ work }) => call.progress(`${id}: step ${work.steps}`),
  });
}

export function statusOf(task: Task): Record<string, unknown> {
  const { id, status, started_at, updated_at, terms, work } = task;
  const elapsed = (hasEnded(task) ? updated_at : Date.now()) - started_at;
  // With no wait on record and no step taken, it never left the queue.
  const queued_ms = terms.queued_ms ?? (work.steps === 0 ? elapsed : 0);
  const notes = [...terms.notes, ...work.notes];
  return {
    task_id: id,
    status,
    reason: work.reason,
    limit_reached: work.limit_reached,
    client: terms.client ?? null,
    provider: terms.provider,
    model: terms.model,
    default_model: terms.default_model,
    workspace: terms.workspace,
    access: terms.access,
    started: new Date(started_at).toISOString(),
    queued_ms,
    duration_ms: elapsed - queued_ms,
    timeout_ms: terms.timeout_ms,
    steps: work.steps,
    tokens: work.tokens,
    cost: costOf(work.tokens, terms.price),
    errors: work.errors,
    notes: notes.length > 0 ? notes : undefined,
  };
}

/** The result, or for a task that has not ended, its status and what to do next. */
export function reportOn(call: Call, task: Task): string {
  if (!hasEnded(task)) {
    return jsonOutput({
      ...statusOf(task),
      next: "Call get_task_result with this task_id and wait_seconds.",
    });
  }
  const { terms: { change_id }, work: { answer } } = task;
  // From history rather than from the model, which may say anything.
  const files = filesChangedBy(call, change_id);
  return jsonOutput({
    ...statusOf(task),
    files_changed: files,
    change_id: files.length > 0 ? change_id : null,
    // Last, so that the output cap cuts nothing else.
    answer,
  });
}
