/** The tools that a delegated model gets: our own, through the same gate as any caller. */
import type { Caller, Delegation } from "../../approval/caller.ts";
import { Failure } from "../../base/failure.ts";
import { isJsonObject } from "../../base/json.ts";
import { Gate } from "../../gate/gate.ts";
import { listing } from "../../gate/listing.ts";
import type { Server } from "../../gate/server.ts";
import type { Tool } from "../../gate/tool.ts";
import type { ToolCall } from "./reply.ts";
import { outsideWorkspaces } from "./workspaces.ts";

/** Few, because a local model's whole context may be 4,000 tokens. */
const READING = ["fs_read", "fs_list", "fs_tree", "fs_find", "fs_search", "output_more"];
const WRITING = [...READING, "fs_write", "fs_edit", "fs_create_directory"];
const OFFERED: Readonly<Record<Delegation["allows"], readonly string[]>> = {
  read: READING,
  write: WRITING,
  delete: [...WRITING, "fs_move", "fs_delete", "fs_delete_directory"],
};

/** A tool that the person switched off stays off. */
export function toolsFor(server: Server, allows: Delegation["allows"]): Tool[] {
  return OFFERED[allows].flatMap((name) => server.tools.get(name) ?? []);
}

/** The arguments of a call, or undefined if the model garbled them. */
export function argumentsOf(call: ToolCall): object | undefined {
  try {
    const parsed: unknown = JSON.parse(call.function.arguments.trim() || "{}");
    return isJsonObject(parsed) ? parsed : undefined;
  } catch {
    return undefined;
  }
}

export class Toolbox {
  readonly names: readonly string[];
  readonly definitions: readonly object[];

  constructor(
    private readonly server: Server,
    private readonly caller: Caller & { delegation: Delegation },
    hasTools: boolean,
  ) {
    const tools = hasTools ? toolsFor(server, caller.delegation.allows) : [];
    this.names = tools.map(({ name }) => name);
    this.definitions = tools.map((tool) => ({
      type: "function",
      function: { name: tool.name, description: tool.description, parameters: listing(tool).inputSchema },
    }));
  }

  async run(call: ToolCall, maxBytes: number): Promise<{ text: string; failed: boolean }> {
    const { name } = call.function;
    this.requireConsent();
    if (!this.names.includes(name)) {
      return { text: `There is no such tool. Use one of: ${this.names.join(", ")}.`, failed: true };
    }
    const args = argumentsOf(call);
    if (args === undefined) {
      return {
        text: "The arguments were not a whole JSON object, so nothing was done. Call again.",
        failed: true,
      };
    }
    const result = await this.server.service(Gate).call(name, args, { ...this.caller, maxBytes });
    return {
      text: result.remarks ? `${result.text}\n${result.remarks}` : result.text,
      failed: result.isError,
    };
  }

  /** The config can change while a task waits or runs. */
  requireConsent(): void {
    const withdrawn = this.#withdrawnConsent();
    if (withdrawn) throw new Failure("refused", withdrawn);
  }

  #withdrawnConsent(): string | undefined {
    const { tools, settings, paths } = this.server;
    const { folder, allows } = this.caller.delegation;
    if (!tools.has("run_task")) return "The person has switched delegation off.";
    if (allows === "delete" && !settings.config.tasks.allow_dangerous) {
      return "The person has switched tasks.allow_dangerous off.";
    }
    const refusal = paths.refusal(folder, "read", true) ?? outsideWorkspaces(this.server, folder);
    return refusal && `The workspace is no longer allowed: ${refusal}`;
  }
}
