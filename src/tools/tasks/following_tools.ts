/** Following and stopping tasks that were started earlier. */
import * as z from "zod";
import { Failure } from "../../base/failure.ts";
import { LOCAL } from "../../base/principal.ts";
import type { Call } from "../../gate/call.ts";
import { defineTool, jsonOutput } from "../../gate/tool.ts";
import { VERSION } from "../../platform/self.ts";
import { hasEnded, type Task } from "./records.ts";
import { reportOn, secondsToWait, statusOf, WAIT, waitFor } from "./report.ts";
import { defaultPair } from "./route.ts";
import { TaskRunner } from "./runner.ts";
import { defaultWorkspace, workspacesOf } from "./workspaces.ts";

const RECENT_TASKS = 10;
const TASKS_LOOKED_AT = 200;
const CANCEL_WAIT_SECONDS = 15;

/** An answer may quote its workspace, so it is shown only where that folder could be read. */
function isVisible({ caller: { principal }, paths }: Call, task: Task): boolean {
  return (principal === LOCAL || principal === task.principal) &&
    paths.refusal(task.terms.workspace, "read", true) === undefined;
}

function visibleTasks(call: Call): Task[] {
  return call.server.service(TaskRunner).tasks.latest(TASKS_LOOKED_AT).filter((task) =>
    isVisible(call, task)
  );
}

function taskNamed(call: Call, id: string): Task {
  const task = call.server.service(TaskRunner).tasks.get(id);
  if (task && isVisible(call, task)) return task;
  const recent = visibleTasks(call).slice(0, RECENT_TASKS).map((known) => known.id);
  throw new Failure("input", `There is no task ${id}. Recent tasks: ${recent.join(", ") || "none"}.`);
}

export const getTaskStatus = defineTool({
  name: "get_task_status",
  description:
    "Tell whether a task is queued, running, completed, failed, cancelled or interrupted, with its steps and tokens.",
  impact: "read",
  input: { task_id: z.string() },
  run: (_checked, { task_id }, call) => jsonOutput(statusOf(taskNamed(call, task_id))),
});

export const getTaskResult = defineTool({
  name: "get_task_result",
  description:
    "Get a finished task's answer, tokens, cost and changed files. history_undo with its change_id as id reverts it.",
  manual:
    "It is an error until the task has ended, after `wait_seconds` if given. Results outlive the server.",
  impact: "read",
  input: { task_id: z.string(), ...WAIT },
  async run(_checked, args, call) {
    const task = await waitFor(call, taskNamed(call, args.task_id).id, secondsToWait(args));
    if (hasEnded(task)) return reportOn(call, task);
    throw new Failure(
      "input",
      `${task.id} is still ${task.status} (steps: ${task.work.steps}). Ask again with wait_seconds.`,
    );
  },
});

export const cancelTask = defineTool({
  name: "cancel_task",
  description: "Stop a task, with its request in flight. What it changed stays until it is undone.",
  manual: "Also stops a task of another of the person's servers. A finished task is left as it is.",
  impact: "control",
  input: { task_id: z.string() },
  async run(_checked, { task_id }, call) {
    const { id } = taskNamed(call, task_id);
    call.server.service(TaskRunner).cancel(id);
    return reportOn(call, await waitFor(call, id, CANCEL_WAIT_SECONDS));
  },
});

export const tasksStatus = defineTool({
  name: "tasks_status",
  description: "Show the running and recent tasks, the allowed workspaces and the limits on tasks.",
  impact: "read",
  input: {},
  run(_checked, _args, call) {
    const { providers: _providers, prices: _prices, enabled: _enabled, ...settings } = call.config.tasks;
    const {
      default_provider: _provider,
      default_model: _model,
      default_workspace: _workspace,
      workspaces: _workspaces,
      ...limits
    } = settings;
    const tasks = visibleTasks(call).map(({ id, status, started_at, terms, work }) => ({
      task_id: id,
      status,
      title: terms.title,
      client: terms.client ?? null,
      provider: terms.provider,
      model: terms.model,
      started: new Date(started_at).toISOString(),
      steps: work.steps,
    }));
    return jsonOutput({
      version: VERSION,
      default: defaultPair(call.server.settings),
      default_workspace: defaultWorkspace(call.server) ?? null,
      workspaces: workspacesOf(call.server),
      limits,
      running: tasks.filter(({ status }) => status === "running"),
      queued: tasks.filter(({ status }) => status === "queued"),
      recent: tasks.filter(({ status }) => status !== "running" && status !== "queued").slice(
        0,
        RECENT_TASKS,
      ),
    });
  },
});
