import * as z from "zod";
import type { Preview } from "../../approval/request.ts";
import { randomId } from "../../base/digest.ts";
import { Failure } from "../../base/failure.ts";
import { counted, grouped } from "../../base/wording.ts";
import { type Call } from "../../gate/call.ts";
import { Effect } from "../../gate/effect.ts";
import { reads } from "../../gate/path_effects.ts";
import { defineTool, type Output } from "../../gate/tool.ts";
import { isLoopback } from "../../policy/loopback.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import type { Assignment } from "./conversation.ts";
import { requireUsable, withoutKey } from "./providers.ts";
import { hasEnded, type TaskTerms } from "./records.ts";
import { reportOn, secondsToWait, WAIT, waitFor } from "./report.ts";
import { type Route, routeFor } from "./route.ts";
import { TaskRunner } from "./runner.ts";
import { toolsFor } from "./toolbox.ts";
import { defaultWorkspace, outsideWorkspaces } from "./workspaces.ts";

const TITLE_CHARS = 120;
const CLIENT_CHARS = 80;

const ACCESS_IN_WORDS: Readonly<Record<TaskTerms["access"], string>> = {
  read: "It may read files there, and change nothing.",
  write: "It may read, create and edit files there without asking again. One undo reverts the whole task.",
  delete:
    "It may read, create, edit, move and delete files there without asking again. One undo reverts the whole task.",
};

const delegates = (named: { provider?: string; model?: string }): Effect<Route> =>
  new Effect("remote", (call) => {
    const route = routeFor(call.server.settings, named);
    requireUsable(route.provider);
    return route;
  });

const worksIn = (typed: string | undefined): Effect<CheckedPath> =>
  new Effect("read", async (call) => {
    const named = typed ?? defaultWorkspace(call.server);
    if (named === undefined) {
      throw new Failure("config", "No folder is allowed. See tasks.workspaces and security.paths_allow.");
    }
    const folder = await reads(named).check(call);
    const refusal = outsideWorkspaces(call.server, folder);
    if (refusal) {
      throw new Failure("refused", `Access denied: ${refusal}`);
    }
    const [type] = await call.job("read.types", { paths: [folder] });
    if (type === "directory") return folder;
    throw new Failure("input", `The workspace ${named} is not an existing folder.`);
  });

function accessFor(
  call: Call,
  workspace: string,
  { read_only, allow_dangerous }: { read_only?: boolean; allow_dangerous?: boolean },
): TaskTerms["access"] {
  if (allow_dangerous && read_only) {
    throw new Failure("input", "Give read_only or allow_dangerous, not both.");
  }
  if (allow_dangerous && !call.config.tasks.allow_dangerous) {
    throw new Failure(
      "refused",
      "allow_dangerous also needs tasks.allow_dangerous in the config, which only the person can set.",
    );
  }
  if (read_only || call.paths.refusal(workspace, "write", true) !== undefined) return "read";
  return allow_dangerous ? "delete" : "write";
}

function promptFor(call: Call, { prompt, context }: { prompt: string; context?: string }): string {
  const length = prompt.length + (context?.length ?? 0);
  const limit = call.config.tasks.max_prompt_chars;
  if (length > limit) {
    throw new Failure(
      "limit",
      `The prompt and context have ${grouped(length)} characters; the limit is ${grouped(limit)} ` +
        "(tasks.max_prompt_chars). Name files in the workspace instead of quoting them.",
    );
  }
  if (prompt.trim() === "") throw new Failure("input", "The prompt is blank. Say what to do.");
  return context ? `${context}\n\n${prompt}` : prompt;
}

function previewOf(call: Call, terms: TaskTerms, { provider, prompt, hasTools }: Assignment): Preview {
  const url = new URL(provider.base_url);
  const { max_steps, max_total_tokens } = call.config.tasks;
  const destination = url.protocol === "http:" ? `${url.host}, unencrypted` : url.host;
  const seconds = terms.timeout_ms / 1000;
  return {
    title: `Delegate a task to ${terms.model} at ${provider.name}`,
    details: [
      `Provider: ${provider.id}, ${provider.base_url}${terms.default_model ? " (your default model)" : ""}`,
      `Workspace: ${terms.workspace}`,
      hasTools ? ACCESS_IN_WORDS[terms.access] : "It has no file tools, so it sees only the prompt.",
      `Limits: ${counted(max_steps, "step")}, ${grouped(max_total_tokens)} tokens, ${seconds} s`,
    ],
    warnings: [
      ...provider.warning ? [provider.warning] : [],
      ...isLoopback(url)
        ? []
        : [`The prompt and every file that the model reads are sent to ${destination}.`],
    ],
    body: prompt,
  };
}

export const runTask = defineTool({
  name: "run_task",
  description: "Delegate a task to another model, which gets file tools inside one folder. " +
    "Returns a task_id at once, or with wait_seconds the result.",
  manual: "The person approves each task. `provider` and `model` go together; with neither, the configured " +
    "default is used and `default_model` is true. `context` is put ahead of the prompt. `max_tokens` limits " +
    "each reply. A task that ends during the wait without completing makes the call an error. " +
    "Cancelling a call that is still waiting cancels its task. See [tasks](../tasks.md).",
  impact: "change",
  openWorld: true,
  unaudited: ["prompt", "context"],
  input: {
    prompt: z.string().min(1),
    context: z.string().optional(),
    provider: z.string().optional(),
    model: z.string().min(1).max(200).optional(),
    working_directory: z.string().optional(),
    read_only: z.boolean().optional(),
    allow_dangerous: z.boolean().optional().describe("Also move and delete"),
    ...WAIT,
    max_tokens: z.int().min(1).optional(),
    timeout: z.int().min(1).optional().describe("Milliseconds"),
  },
  effects: (args) => ({ route: delegates(args), workspace: worksIn(args.working_directory) }),
  plan({ route: { provider, model, isDefault }, workspace }, args, call) {
    const { server, caller, config: { tasks: limits } } = call;
    const prompt = promptFor(call, args);
    const timeout = args.timeout ?? limits.default_timeout_seconds * 1000;
    const timeout_ms = Math.min(timeout, limits.max_timeout_seconds * 1000);
    const known = provider.models.find(({ id }) => id === model);
    const wanted = args.max_tokens ?? provider.default_max_tokens;
    const maxTokens = wanted && Math.min(wanted, known?.max_tokens ?? Infinity);
    const access = accessFor(call, workspace, args);
    const notes = [
      maxTokens !== wanted && `max_tokens was lowered to this model's maximum, ${maxTokens}.`,
      access === "read" && !args.read_only && "The task may only read, because its workspace is read-only.",
      timeout_ms < timeout && "The timeout was lowered to its maximum (tasks.max_timeout_seconds).",
    ].filter((note) => note !== false);
    const terms: TaskTerms = {
      provider: provider.id,
      model,
      default_model: isDefault,
      workspace,
      access,
      timeout_ms,
      notes,
      title: server.recordRedactor.redact(withoutKey(args.prompt, provider)).trim().slice(0, TITLE_CHARS),
      change_id: randomId("chg"),
      client: caller.client?.slice(0, CLIENT_CHARS) || server.transport,
      price: limits.prices[provider.id]?.[model],
    };
    const hasTools = known?.tools !== false &&
      toolsFor(server, access).some(({ name }) => name.startsWith("fs_"));
    const assignment = { provider, model, hasTools, workspace, prompt, maxTokens, limits };
    const runner = server.service(TaskRunner);
    runner.requireRoom();

    async function apply(): Promise<Output> {
      const id = runner.start(caller.principal, terms, assignment);
      // A command at the terminal ends with its call, and would take the task with it.
      const seconds = server.transport === "cli" ? Infinity : secondsToWait(args);
      try {
        const task = await waitFor(call, id, seconds);
        return {
          text: reportOn(call, task),
          failed: hasEnded(task) && task.status !== "completed",
        };
      } catch (error) {
        // The caller never learns the id, so nobody would look after the task.
        runner.cancel(id);
        throw error;
      }
    }
    return {
      preview: previewOf(call, terms, assignment),
      approval: {
        operation: "delegate",
        resources: [workspace],
        basis: JSON.stringify([provider.base_url, model, terms.access]),
      },
      apply,
    };
  },
});
