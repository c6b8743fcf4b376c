import { Failure } from "../platform/failure.ts";
import type { Config } from "./schema.ts";
import { GROUP_NAMES, type GroupName, type Overrides } from "./settings.ts";

function isOn(group: GroupName, config: Config): boolean {
  if (group === "projects") return config.journal.enabled;
  const switched = group === "shell" || group === "ssh" || group === "journal" || group === "tasks" ||
    group === "portal";
  return !switched || config[group].enabled;
}

function named(flag: string, given: readonly string[], valid: readonly string[]): string[] {
  const names = given.map((name) => name.trim().toLowerCase()).filter(Boolean);
  if (flag === "--tools" && names.length === 0) {
    throw new Failure("config", `--tools names no group. Choose from ${valid.join(", ")}.`);
  }
  const unknown = names.find((name) => !valid.includes(name));
  if (unknown === undefined) return names;
  throw new Failure("config", `${flag}: there is no group "${unknown}". Choose from ${valid.join(", ")}.`);
}

/** Naming a group in `--tools` switches it on. `--disable-tools` always wins. */
export function enabledGroups(config: Config, overrides: Overrides): Map<GroupName, "all" | "core"> {
  const wanted = named("--tools", overrides.tools ?? ["default"], [...GROUP_NAMES, "core", "default"]);
  const disabled = named("--disable-tools", overrides.disableTools ?? [], GROUP_NAMES);
  const groups = new Map<GroupName, "all" | "core">();
  for (const group of GROUP_NAMES.filter((name) => !disabled.includes(name))) {
    if (wanted.includes(group) || (wanted.includes("default") && isOn(group, config))) {
      groups.set(group, "all");
    } else if (wanted.includes("core") && isOn(group, config)) groups.set(group, "core");
  }
  return groups;
}
