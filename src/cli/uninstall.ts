import type { Command } from "commander";
import { locate } from "../config/load.ts";
import { currentHost } from "../platform/host.ts";
import { addClientChoice, changeEach, chosenClients } from "./clients/choice.ts";
import { setClaudeRule } from "./clients/pre_approval.ts";
import { removePlugin } from "./portal_plugin.ts";

export function define(command: Command): void {
  addClientChoice(command).description("remove this server from your MCP clients").action(() => {
    changeEach(chosenClients(command, currentHost()), (config) => {
      const { changed, backup } = config.write(undefined);
      const notes = config.name === "claude-code"
        ? [...setClaudeRule(currentHost(), false), ...removePlugin(currentHost())]
        : [];
      return { said: changed ? "removed from" : "not in", backup, notes };
    });
    console.log(`Your config, history and journal stay in ${locate({}).home}.`);
  });
}
