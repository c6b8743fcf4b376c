import type { Settings } from "../../config/settings.ts";
import type { Group, Tool } from "../../gate/tool.ts";
import { configTools } from "./accounts/config.ts";
import { userTools } from "./accounts/users.ts";
import { blockTools } from "./blocks/tools.ts";
import type { ScopeSet } from "./connection/project.ts";
import { requireInScope } from "./connection/scope.ts";
import { variable } from "./connection/setup.ts";
import { dataTools } from "./data/tools.ts";
import { withJsonDryRun } from "./dry_run.ts";
import { guides } from "./guidance/guides.ts";
import { prompts } from "./guidance/prompts.ts";
import { historyTools } from "./history/tools.ts";
import { recordTools } from "./records/tools.ts";
import { portalForm } from "./setup/form.ts";
import { configureProject, getCapabilities, getMetrics } from "./setup/tools.ts";
import { themeTools } from "./theme/tools.ts";
import { maintenanceTools } from "./maintenance/tools.ts";

/** The sets that PORTAL_ENABLE_TOOLS and PORTAL_DISABLE_TOOLS can name, beside single tools. */
const SETS: Readonly<Record<ScopeSet | "setup", readonly Tool[]>> = {
  setup: [configureProject],
  resources: recordTools,
  blocks: blockTools,
  data: dataTools,
  users: userTools,
  config: configTools,
  vc: historyTools,
  upkeep: maintenanceTools,
  design: themeTools,
};

function isOffered({ host }: Settings, names: readonly string[]): boolean {
  const lists = (name: string) =>
    variable(host, name)?.toLowerCase().split(/[\s,]+/).some((entry) => names.includes(entry));
  return !lists("PORTAL_DISABLE_TOOLS") && (lists("PORTAL_ENABLE_TOOLS") ?? true);
}

/** Adds what all of the group's tools share: the project's access scope, and dry runs in JSON. */
function inSet(set: string, tool: Tool): Tool {
  const offered = (settings: Settings) => isOffered(settings, [set, tool.name]);
  if ("run" in tool) {
    return {
      ...tool,
      offered,
      run(checked, args, call) {
        requireInScope(call, set, args);
        return tool.run(checked, args, call);
      },
    };
  }
  return {
    ...tool,
    offered,
    async plan(checked, args, call) {
      requireInScope(call, set, args);
      return withJsonDryRun(await tool.plan(checked, args, call), call);
    },
  };
}

const tools = [
  getCapabilities,
  ...Object.entries(SETS).flatMap(([set, members]) => members.map((tool) => inSet(set, tool))),
];

export const group: Group = {
  summary:
    "Builds and maintains a Zuar Portal: its blocks, pages, data, themes and accounts, with a git history of " +
    "every content change. Off unless `portal.enabled` is set.",
  tools: [...tools, getMetrics(tools)],
  prompts,
  resources: guides,
  forms: [portalForm],
};
