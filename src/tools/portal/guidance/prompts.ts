/** Workflows that a person starts from their client. */
import type { Prompt } from "../../../gate/tool.ts";
import { COMMANDS, type TeamCommand } from "../team/commands.ts";
import { GROUND_RULES, instructionsOf, ROLES } from "../team/roles.ts";

/** `inputs` maps each argument to its description. Those that are given are quoted after the steps. */
function prompt(
  name: string,
  description: string,
  inputs: Readonly<Record<string, string>>,
  steps: string,
): Prompt {
  return {
    name,
    description,
    arguments: Object.entries(inputs).map(([name, description]) => ({ name, description, required: false })),
    render(args) {
      const lines = Object.entries(inputs).map(([name, description]) =>
        `${description} ${
          args[name]?.trim() ? JSON.stringify(args[name]) : "Not given: ask me if you need it."
        }`
      );
      return [steps.trim(), ...lines].join("\n\n");
    },
  };
}

/** Set-up has a name of its own as a prompt. */
const promptName = ({ name }: { name: string }): string =>
  name === "portal-setup" ? "setup_zuar_project" : name.replaceAll("-", "_");

/** A model cannot fetch a prompt, so the roles that take part come along. */
function commandPrompt(command: TeamCommand): Prompt {
  const { description, inputs, before, stages, after } = command;
  const roles = ROLES.filter(({ name }) => stages.includes(name)).map(({ name, text }) =>
    `## ${name}\n\n${text}`
  );
  const how =
    "The roles are described below. If you can hand one to a separate agent, do, and give a reviewer no " +
    "tool that writes. Otherwise take them on in turn.";
  return prompt(
    promptName(command),
    description,
    inputs,
    [before, stages, how, after, ...roles, "## Every role", GROUND_RULES].join("\n\n"),
  );
}

const BLOCK = { block_id: "The block's id:" };

export const prompts: readonly Prompt[] = [
  prompt(
    "zuar_portal_start",
    "Confirm the portal connection in one call.",
    {},
    `
Call get_capabilities, and nothing else. Tell me in one line which portal this is and what may be written, then ask what I want to do. If it is not connected, say why and offer configure_project.`,
  ),
  prompt(
    "zuar_portal_quickstart",
    "Get to know a portal and choose what to do.",
    {},
    `
1. Call get_capabilities.
2. List the datasources, layouts and blocks with list_resource and only_names.
3. Sum up the portal in five lines.
4. Ask what I want, and go on with the fitting guide: a new block (zportal://guide/block-structure), a theme (synthesize_theme), a health check (validate_portal) or a migration (zportal://guide/migration-playbook).`,
  ),
  prompt(
    "create_zportal_block",
    "Build one block on real data.",
    { goal: "What the block should show:", datasource: "The datasource:" },
    `
1. Read zportal://guide/block-structure, zportal://guide/currentblock and zportal://guide/design-system.
2. Find the datasource with list_resource and learn its real columns with profile_datasource.
3. Save a query that returns just what is shown (create_resource), and check it with execute_query.
4. Write the block, and run validate_block until it has no errors.
5. Call create_block, then bind_block_query.
6. Ask me which page it belongs on, call place_blocks, and tell me the block's id.`,
  ),
  prompt(
    "migrate_block_to_118",
    "Move an older block to the 1.18 lifecycle.",
    BLOCK,
    `
1. Read zportal://guide/migration-1.18, then the block with get_resource.
2. Check each bound query's columns with execute_query. Bind one if there is none.
3. Change only what the guide lists. The block must look and count the same.
4. Run validate_block, then update_block with expected_updated_at.
5. Show me vc_diff. restore_resource undoes it.`,
  ),
  prompt(
    "add_loading_overlay",
    "Add a spinner that fades when a block is ready.",
    BLOCK,
    `
1. Read zportal://guide/loading-overlay, then the block with get_resource.
2. If the script does nothing asynchronous, tell me that it needs no overlay, and stop.
3. Add the overlay under the block's own class. It must go away on success, on no rows and on failure.
4. Run validate_block, then update_block with expected_updated_at.`,
  ),
  prompt(
    "block_perf_pass",
    "Make a block fast on large data.",
    BLOCK,
    `
Read zportal://guide/block-performance and the block, and work through the guide's steps. Before changing a saved query, list the queries to see which other blocks use it. Report rows and columns before and after, and claim no speed-up that you did not measure.`,
  ),
  prompt(
    "design_intake",
    "Design a theme from a brand.",
    { brand: "The brand:", website: "Its website:" },
    `
1. If there is a website, call synthesize_theme with it and show me the suggested colours.
2. Ask in one message for: primary and accent colour, light or dark, density, corner radius, font, and a plain or tinted header and sidebar.
3. Call synthesize_theme with my answers and describe the result.
4. Once I agree, make the call that it returns under create_with. Do not make the theme the portal's default unless I ask.`,
  ),
  prompt(
    "migration_kickoff",
    "Agree on a migration's scope and check it.",
    {},
    `
1. Read zportal://guide/migration-playbook. List the layouts and blocks with only_names.
2. Ask in one message: which pages and blocks are in scope, what must stay untouched, and who signs off.
3. Write my answers to .zuar-portal/migration-scope.json, under the config.folder that get_capabilities gives, as {"layout_ids": [], "block_ids": [], "notes": ""}.
4. Call migration_preflight (it reads that file), and propose an order of work. Change nothing in the portal yet.`,
  ),
  ...COMMANDS.map(commandPrompt),
  ...ROLES.map((role) =>
    prompt(promptName(role), role.description, { task: "The task:" }, instructionsOf(role))
  ),
];
