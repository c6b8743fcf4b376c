import { Failure } from "../base/failure.ts";
import type { Host } from "../platform/host.ts";
import type { Config } from "./schema.ts";
import { GROUP_NAMES, type GroupName, type Overrides } from "./settings.ts";

function isOn(group: GroupName, config: Config, host: Host): boolean {
  if (group === "portal" && portalAskedFor(host)) return true;
  if (group === "projects") return config.journal.enabled;
  const switched = group === "shell" || group === "ssh" || group === "journal" || group === "tasks" ||
    group === "portal";
  return !switched || config[group].enabled;
}

const CHOICES = { "--tools": [...GROUP_NAMES, "core", "default"], "--disable-tools": GROUP_NAMES };

export type GroupFlag = keyof typeof CHOICES;

export function groupsNamed(flag: GroupFlag, given: readonly string[]): string[] {
  const valid: readonly string[] = CHOICES[flag];
  const names = given.map((name) => name.trim().toLowerCase()).filter(Boolean);
  const unknown = names.find((name) => !valid.includes(name));
  if (unknown === undefined && (names.length > 0 || flag === "--disable-tools")) return names;
  throw new Failure("config", `There is no group "${unknown ?? ""}". Choose from ${valid.join(", ")}.`);
}

/** For an installer that can only pass on what the person typed, such as a portal's URL. */
function portalAskedFor({ env }: Host): boolean {
  return !/^(0|false|no|off|)$/i.test(env("PERSONAL_MCP_PORTAL")?.trim() ?? "");
}

/** Naming a group in `--tools` switches it on. `--disable-tools` always wins. */
export function enabledGroups(
  config: Config,
  overrides: Overrides,
  host: Host,
): Map<GroupName, "all" | "core"> {
  const wanted = groupsNamed("--tools", overrides.tools ?? ["default"]);
  const disabled = groupsNamed("--disable-tools", overrides.disableTools ?? []);
  const groups = new Map<GroupName, "all" | "core">();
  for (const group of GROUP_NAMES.filter((name) => !disabled.includes(name))) {
    if (wanted.includes(group) || (wanted.includes("default") && isOn(group, config, host))) {
      groups.set(group, "all");
    } else if (wanted.includes("core") && isOn(group, config, host)) groups.set(group, "core");
  }
  return groups;
}
