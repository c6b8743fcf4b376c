/** The team as a Claude Code plugin. `install` and the repository's `plugins/` folder both get their files here. */
import { NAME, VERSION } from "../../../platform/self.ts";
import { COMMANDS, type TeamCommand } from "./commands.ts";
import { instructionsOf, READING_TOOLS, type Role, ROLES } from "./roles.ts";
import { TIERS } from "./tiers.ts";
import { workflows } from "./workflows.ts";

export const PLUGIN = "portal-team";

const DESCRIPTION = `Agents that build, review and maintain a Zuar Portal through ${NAME}.`;
const AUTHOR = { name: `The ${NAME} maintainers` };

const BROWSER_READING = [
  "tabs_context_mcp",
  "tabs_create_mcp",
  "navigate",
  "resize_window",
  "read_page",
  "get_page_text",
  "read_console_messages",
  "read_network_requests",
];
/** It takes screenshots, but also clicks and types, with the person's login. So no reviewer gets it. */
const BROWSER_CONTROL = "computer";

const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

/** JSON's strings are YAML's too. */
function markdown(header: Readonly<Record<string, string>>, text: string): string {
  const lines = Object.entries(header).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  return `---\n${lines.join("\n")}\n---\n\n${text}\n`;
}

function agentFile(role: Role): string {
  const { name, description, work, writes, looks } = role;
  const browser = looks ? [...BROWSER_READING, ...writes.length > 0 ? [BROWSER_CONTROL] : []] : [];
  const tools = [
    "ReadMcpResourceTool",
    ...[...READING_TOOLS, ...writes].map((tool) => `mcp__${NAME}__${tool}`),
    ...browser.map((tool) => `mcp__claude-in-chrome__${tool}`),
  ];
  return markdown(
    { name, description, ...TIERS.standard[work], tools: tools.join(", ") },
    `${instructionsOf(role)}\n\nThe zportal:// guides are resources of the MCP server ${NAME}.`,
  );
}

function commandFile({ name, description, before, stages, workflow, after }: TeamCommand): string {
  const agents =
    `Each role is an agent named ${PLUGIN}:<role>. Start it with the Agent tool and wait for its report.`;
  const middle = workflow === undefined ? [stages, agents] : [
    `Choose a tier from my words: "fast" if I want it quick, cheap or rough, "max" if I want the best or say that it is critical, otherwise "standard". Call the Workflow tool with the name "${PLUGIN}:${workflow.name}" and these args: ${workflow.args}, tier. Wait for its result.`,
    `Only if you have no Workflow tool, run these stages yourself, and tell me that the agents ran at the standard tier. ${agents}`,
    stages,
  ];
  return markdown(
    { name, description, model: "sonnet", effort: "medium" },
    [before, ...middle, after, "My request: $ARGUMENTS"].join("\n\n"),
  );
}

/** Each file's text, by its path in the plugin. */
export function pluginFiles(): Map<string, string> {
  const manifest = {
    name: PLUGIN,
    version: VERSION,
    description: DESCRIPTION,
    author: AUTHOR,
    license: "MIT",
  };
  return new Map([
    [".claude-plugin/plugin.json", json(manifest)],
    ...ROLES.map((role) => [`agents/${role.name}.md`, agentFile(role)] as const),
    ...COMMANDS.map((command) => [`skills/${command.name}/SKILL.md`, commandFile(command)] as const),
    ...[...workflows(PLUGIN)].map(([name, script]) => [`workflows/${name}.js`, script] as const),
  ]);
}

/** The plugin, and the list that makes this repository a marketplace for it, by their paths in the repository. */
export function marketplaceFiles(): Map<string, string> {
  const folder = `plugins/${PLUGIN}`;
  const plugins = [{ name: PLUGIN, source: `./${folder}`, description: DESCRIPTION }];
  return new Map([
    [
      ".claude-plugin/marketplace.json",
      json({ name: NAME, description: `Plugins for ${NAME}.`, owner: AUTHOR, plugins }),
    ],
    ...[...pluginFiles()].map(([path, text]) => [`${folder}/${path}`, text] as const),
  ]);
}
