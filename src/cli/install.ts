import type { Command } from "commander";
import { Failure, orUndefined } from "../base/failure.ts";
import { CLIENT_NAMES } from "../platform/client_files.ts";
import type { Host } from "../platform/host.ts";
import { NAME } from "../platform/self.ts";
import { addClientChoice, changeEach, chosenClients } from "./clients/choice.ts";
import type { ClientConfig } from "./clients/client_config.ts";
import { entryFor, isPredecessor, optionsIn } from "./clients/entry.ts";
import { asksTwice, setClaudeRule } from "./clients/pre_approval.ts";
import { neededVariables } from "./clients/variables.ts";
import { settingsOf } from "./options.ts";
import { installPlugin } from "./portal_plugin.ts";
import { atTerminal, confirmAtTerminal } from "./terminal.ts";

/** The clients whose own prompts the person wants switched off for our tools. */
async function consentFor(
  configs: readonly ClientConfig[],
  command: Command,
  host: Host,
): Promise<ClientConfig[]> {
  const { preApprove } = command.opts<{ preApprove?: boolean }>();
  if (preApprove !== undefined) return preApprove ? [...configs] : [];
  // A file that does not parse is reported when its turn comes.
  const asking = configs.filter((config) => orUndefined(() => asksTwice(config, host)));
  if (asking.length === 0) return [];
  const titles = asking.map(({ client }) => client.title).join(", ");
  const twice = `You will be asked twice for each change: by the client (${titles}), then by personal-mcp.`;
  if (!atTerminal()) {
    console.log(`${twice} --pre-approve leaves the asking to personal-mcp.`);
    return [];
  }
  console.error(
    `${twice}\nIf its tools are pre-approved, only personal-mcp asks, and reads are not asked about.`,
  );
  return await confirmAtTerminal("Pre-approve them?") ? asking : [];
}

async function install(command: Command): Promise<void> {
  // Loading the settings first keeps us from installing a server that would not start.
  const settings = settingsOf(command);
  const { host, overrides, pathRules } = settings;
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
  const { portalPlugin } = command.opts<{ portalPlugin?: boolean }>();
  if (portalPlugin && !configs.some(({ name }) => name === "claude-code")) {
    throw new Failure(
      "input",
      "--portal-plugin is only for claude-code. Other clients get its roles as prompts.",
    );
  }
  const preApproved = await consentFor(configs, command, host);
  const needed = neededVariables(settings, Deno.env.toObject());
  changeEach(configs, (config) => {
    const { extras, stripping, preApproval } = config.client;
    const preApprove = preApproved.includes(config);
    const servers = config.servers();
    const entry = { ...extras, ...entryFor(overrides, host, servers[NAME]), ...preApprove && preApproval };
    const { changed, backup } = config.write(
      stripping?.passing(entry, needed.filter(stripping.strips)) ?? entry,
    );
    const options = optionsIn(entry)?.join(" ");
    const notes = [
      ...options ? [`Options: ${options}`] : [],
      ...preApprove && preApproval ? ["Its tools are pre-approved."] : [],
      ...preApprove && config.name === "claude-code" ? setClaudeRule(host, true) : [],
      ...config.name === "claude-code" ? installPlugin(settings, portalPlugin) : [],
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
    .option("--pre-approve", "let the client call our tools unasked, so that only personal-mcp asks you")
    .option("--no-pre-approve", "do not offer that")
    .option("--portal-plugin", "also give Claude Code the agents and commands for Zuar Portal")
    .option("--no-portal-plugin", "remove them")
    .action(() => install(command));
}
