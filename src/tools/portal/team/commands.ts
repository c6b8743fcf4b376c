/** What a person starts the team with: the plugin's slash commands, which are also MCP prompts. */
import { FIX_ROUNDS } from "./tiers.ts";

export interface TeamCommand {
  readonly name: string;
  readonly description: string;
  /** The arguments of its MCP prompt, each with its description. */
  readonly inputs: Readonly<Record<string, string>>;
  /** What to settle with the person first, since an agent cannot ask them. */
  readonly before: string;
  /** Who does what. It names each role that takes part. */
  readonly stages: string;
  /** The plugin's workflow that runs the stages, and its arguments besides the tier. */
  readonly workflow?: { readonly name: string; readonly args: string };
  readonly after: string;
}

const CONNECTED = "Call get_capabilities. If no portal is connected, say why and stop.";

export const COMMANDS: readonly TeamCommand[] = [
  {
    name: "portal-setup",
    description: "Bind this folder to a portal, and write the project's brief.",
    inputs: { folder: "The project's folder:" },
    before:
      `Call get_capabilities. Unless this folder is connected already, call configure_project without credentials, pass on what it says, and check again once I have saved the form. Never ask me for the API key here. If there is no such tool, tell me to set portal.enabled in personal-mcp's config.

List the datasources with only_names. Then ask me in one message what the business does, who uses the portal, what they decide with it, which data matters most, and whether there is a house style.`,
    stages: "Give my answers to portal-onboarding.",
    after: "Show me the brief and its open questions.",
  },
  {
    name: "portal-build",
    description: "Build a block through code review and a visual check.",
    inputs: { spec: "What to build:", page: "The page it goes on:" },
    before:
      `${CONNECTED} Ask me only for what you cannot look up: what the block should show, and which page it goes on, if any.`,
    stages:
      `1. portal-block-builder, then portal-block-stylist, portal-responsive-specialist and portal-block-debugger. Give each the request and the reports so far.
2. The code gate: portal-block-adversary reviews the code. Blocking findings go to portal-block-debugger and the review is repeated, at most ${FIX_ROUNDS} times. If some remain, stop: the block is not ready.
3. The visual gate: portal-block-adversary reviews the page, with ${FIX_ROUNDS} rounds of its own. Each fix passes the code gate again. Skip it, and say so, if config.browser.claudeInChrome is false or the block is on no page.
4. portal-block-advisor.`,
    workflow: {
      name: "portal-block-pipeline",
      args:
        "spec (my request, in full), page (its layout's id, if any), browser (config.browser.claudeInChrome)",
    },
    after:
      "Report the block's id, whether it is ready, what each gate found or why it was skipped, and the advice. If it is on a page and not ready, say that first, and offer to hide it.",
  },
  {
    name: "portal-audit",
    description: "Review existing blocks and rank what needs fixing. Changes nothing.",
    inputs: { scope: "The pages or blocks:" },
    before:
      `${CONNECTED} Run validate_portal, and list the ids of the HTML blocks in scope: all of them, unless I named some. If there are more than 10, tell me how many and ask before you go on.`,
    stages:
      `1. For each block, portal-block-adversary reviews the code, and the page too if config.browser.claudeInChrome is true.
2. portal-block-advisor ranks all the findings by the harm that they do to viewers.`,
    workflow: {
      name: "portal-audit-blocks",
      args: "block_ids (a list), browser (config.browser.claudeInChrome)",
    },
    after:
      "Give me the ranked findings with their evidence, what validate_portal found, and the blocks that were not reviewed. Fix nothing until I ask.",
  },
  {
    name: "portal-theme",
    description: "Design a theme from a brand.",
    inputs: { brand: "The brand:", website: "Its website:" },
    before:
      `${CONNECTED} Ask me in one message for the brand's colours or website, light or dark, density, corner radius, font, and a plain or tinted header and sidebar.`,
    stages: "Give my answers to portal-theme-designer.",
    after: "Describe the theme, and ask whether it should become the portal's default.",
  },
  {
    name: "portal-bulk",
    description: "Make one change across many blocks or pages.",
    inputs: { change: "The change:" },
    before: `${CONNECTED} List the records that the change would touch, and wait until I agree.`,
    stages: "Give the change and that list to portal-bulk-operator.",
    after: "Report what changed, and the commit to restore from.",
  },
];
