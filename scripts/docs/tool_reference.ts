import { GROUP_NAMES } from "../../src/config/settings.ts";
import { listing } from "../../src/gate/listing.ts";
import type { Group, Tool } from "../../src/gate/tool.ts";
import { GROUP_LOADERS } from "../../src/tools/catalogue.ts";
import { outputMore } from "../../src/tools/output_more.ts";
import { defaultOf, page, propertiesOf, type Schema, table, typeOf } from "./markdown.ts";

const IMPACTS: Readonly<Record<Tool["impact"], string>> = {
  read: "Only reads.",
  control: "Steers this server only.",
  add: "Adds. Takes `dry_run`.",
  change: "May replace or remove. Takes `dry_run`.",
};

function section(tool: Tool): string {
  const schema = listing(tool).inputSchema as Schema;
  const rows = propertiesOf(schema).filter(([name]) => name !== "dry_run").map(([name, field]) => [
    `\`${name}\``,
    typeOf(field),
    schema.required?.includes(name) ? "required" : defaultOf(field),
    field.description ?? "",
  ]);
  return [
    `## ${tool.name}`,
    `${tool.description} _${IMPACTS[tool.impact]}_`,
    tool.manual,
    rows.length > 0 && table(["Argument", "Type", "Default", "Notes"], rows),
  ].filter(Boolean).join("\n\n");
}

function groupPage(name: string, { summary, tools, prompts = [], resources = [] }: Group): string {
  const promptRows = prompts.map((prompt) => [
    `\`${prompt.name}\``,
    prompt.arguments.map(({ name, required }) => `\`${name}${required ? "" : "?"}\``).join(", "),
    prompt.description,
  ]);
  const resourceRows = resources.map(({ uri, description }) => [`\`${uri}\``, description]);
  return page(
    `# Tools: ${name}`,
    summary,
    ...tools.map(section),
    prompts.length > 0 && `## Prompts\n\n${table(["Prompt", "Arguments", "Purpose"], promptRows)}`,
    resources.length > 0 && `## Resources\n\n${table(["Address", "Content"], resourceRows)}`,
  );
}

/** One page for each group, and their index, by path. */
export async function toolReference(): Promise<[path: string, text: string][]> {
  const groups = await Promise.all(
    GROUP_NAMES.map(async (name) => ({ name, ...await GROUP_LOADERS[name]() })),
  );
  const rows = groups.map(({ name, group: { tools } }) => [
    `[${name}](${name}.md)`,
    String(tools.length),
    tools.map((tool) => tool.core ? `**${tool.name}**` : tool.name).join(", "),
  ]);
  const index = page(
    "# Tool reference",
    "`--tools core` offers those in bold. `output_more` is always offered.",
    table(["Group", "Count", "Tools"], rows),
    section(outputMore),
  );
  return [
    ["docs/tools/README.md", index],
    ...groups.map(({ name, group }): [string, string] => [`docs/tools/${name}.md`, groupPage(name, group)]),
  ];
}
