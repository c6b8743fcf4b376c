import type { Command } from "commander";
import { Failure } from "../base/failure.ts";
import { CLIENT_NAMES } from "../platform/client_files.ts";
import { NAME } from "../platform/self.ts";
import { addClientChoice, changeEach, chosenClients } from "./clients/choice.ts";
import { entryFor, isPredecessor, optionsIn } from "./clients/entry.ts";
import { settingsOf } from "./options.ts";

function install(command: Command): void {
  // Loading the settings first keeps us from installing a server that would not start.
  const { host, overrides, pathRules } = settingsOf(command);
  if (command.opts().print) {
    return console.log(JSON.stringify({ mcpServers: { [NAME]: entryFor(overrides, host) } }, null, 2));
  }
  const configs = chosenClients(command, host);
  if (configs.length === 0) {
    throw new Failure(
      "input",
      `No MCP client was found. Name one (${CLIENT_NAMES.join(", ")}), or use --print.`,
    );
  }
  changeEach(configs, (config) => {
    const servers = config.servers();
    const entry = entryFor(overrides, host, servers[NAME]);
    const { changed, backup } = config.write({ ...config.client.extras, ...entry });
    const options = optionsIn(entry)?.join(" ");
    const notes = [
      ...options ? [`Options: ${options}`] : [],
      ...Object.entries(servers).filter((server) => isPredecessor(...server))
        .map(([name]) =>
          `Warning: "${name}" seems to be the Python server, which bypasses our rules. Remove it.`
        ),
    ];
    return { said: !changed ? "already in" : servers[NAME] ? "updated in" : "added to", backup, notes };
  });
  if (Deno.exitCode !== 0) return;
  if (Deno.execPath().includes("_npx")) {
    console.log(
      "The entry points into npx's cache, which npm may clear. For one that lasts, use `npm install -g`.",
    );
  }
  if (pathRules.roots.length === 0) console.log("No folder is allowed yet: run `personal-mcp init`.");
  console.log("Restart the client to load it. `personal-mcp doctor` checks the set-up.");
}

export function define(command: Command): void {
  addClientChoice(command).description("add this server, with the options given, to your MCP clients")
    .option("--print", "only print the entry, for any other client")
    .action(() => install(command));
}
