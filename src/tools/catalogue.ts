import type { GroupName, Settings } from "../config/settings.ts";
import type { Group, Tool } from "../gate/tool.ts";
import { outputMore } from "./output_more.ts";

/** A group that is off is never loaded, and so costs nothing at start-up. */
export const GROUP_LOADERS: Readonly<Record<GroupName, () => Promise<{ group: Group }>>> = {
  files: () => import("./files/mod.ts"),
  permissions: () => import("./permissions/mod.ts"),
  history: () => import("./history/mod.ts"),
  shell: () => import("./shell/mod.ts"),
  ssh: () => import("./ssh/mod.ts"),
  journal: () => import("./journal/mod.ts"),
  projects: () => import("./projects/mod.ts"),
  health: () => import("./health/mod.ts"),
  tasks: () => import("./tasks/mod.ts"),
  portal: () => import("./portal/mod.ts"),
};

/** The groups that are on, each with only the tools that the settings offer. */
export function loadGroups(settings: Settings): Promise<Group[]> {
  const { groups, readOnly } = settings;
  return Promise.all([...groups].map(async ([name, extent]) => {
    const { group } = await GROUP_LOADERS[name]();
    const tools = group.tools.filter((tool) =>
      (extent === "all" || tool.core) && (!readOnly || tool.impact === "read") &&
      (tool.offered?.(settings) ?? true)
    );
    return { ...group, tools };
  }));
}

export function toolsOf(groups: readonly Group[]): Map<string, Tool> {
  return new Map([...groups.flatMap((group) => group.tools), outputMore].map((tool) => [tool.name, tool]));
}
