import { join, resolve } from "node:path";
import { asFailure, Failure, isMissing } from "../base/failure.ts";
import { decodeText } from "../base/text.ts";
import { currentHost, type Host } from "../platform/host.ts";
import { expandHome } from "../platform/paths.ts";
import { lstatIfExists, realIfVisible } from "../platform/real_path.ts";
import { enabledGroups } from "./groups.ts";
import { parseConfig } from "./parse.ts";
import { resolvePathRules } from "./path_rules.ts";
import type { Locations, Overrides, Settings } from "./settings.ts";

const MAX_CONFIG_BYTES = 1024 * 1024;

export function locate(overrides: Overrides, host: Host = currentHost()): Locations {
  const place = (path: string) => resolve(expandHome(path, host));
  const home = realIfVisible(place(host.env("PERSONAL_MCP_HOME") || "~/.personal-mcp"));
  const data = realIfVisible(join(home, "data"));
  return {
    home,
    configFile: overrides.config === undefined ? join(home, "config.json") : place(overrides.config),
    data,
    database: join(data, "store.db"),
    history: join(data, "history"),
    scratch: join(realIfVisible(place("~/.cache")), "personal-mcp", "tmp"),
  };
}

/** The text of a config file, or undefined if there is no such file. */
export function readConfigText(file: string): string | undefined {
  try {
    const { isFile, size } = Deno.statSync(file);
    if (!isFile || size > MAX_CONFIG_BYTES) {
      throw new Failure("config", `${file} must be a file of at most 1 MB.`);
    }
    const text = decodeText(Deno.readFileSync(file));
    if (text === undefined) {
      throw new Failure("config", `${file} is not valid UTF-8. Save it again as UTF-8.`);
    }
    return text;
  } catch (error) {
    // A dangling link is a config that we failed to read, not the absence of one.
    if (isMissing(error) && lstatIfExists(file) === undefined) return undefined;
    throw new Failure("config", asFailure(error, `read ${file}`).message);
  }
}

/** Settings from the given text of a config file, which need not have been saved yet. */
export function settingsFrom(text: string, overrides: Overrides, host: Host = currentHost()): Settings {
  const locations = locate(overrides, host);
  const parsed = parseConfig(text, locations.configFile);
  const { rules, linkedStartUpFiles, warnings } = resolvePathRules(parsed, {
    host,
    locations,
    folders: overrides.folders ?? [],
  });
  return {
    host,
    overrides,
    locations,
    config: parsed.config,
    pathRules: rules,
    linkedStartUpFiles,
    readOnly: overrides.readOnly ?? false,
    groups: enabledGroups(parsed.config, overrides, host),
    warnings: [...parsed.warnings, ...warnings],
  };
}

/** A config that cannot be read is an error: the defaults might be more open than it was. */
export function loadSettings(overrides: Overrides, host: Host = currentHost()): Settings {
  const { configFile } = locate(overrides, host);
  const text = readConfigText(configFile);
  if (text === undefined && overrides.config !== undefined) {
    throw new Failure("config", `--config: ${configFile} does not exist.`);
  }
  return settingsFrom(text ?? "{}", overrides, host);
}
