/** Resolves the config's paths against this machine. */
import { isAbsolute, join, resolve } from "node:path";
import { asFailure, Failure } from "../base/failure.ts";
import { entryAt } from "../base/presence.ts";
import type { Host } from "../platform/host.ts";
import { absolutePath, expandHome } from "../platform/paths.ts";
import { ignoresCase, realIfVisible } from "../platform/real_path.ts";
import { exactPattern } from "../policy/fnmatch.ts";
import type { PathRules } from "../policy/paths.ts";
import { expandPath } from "./expand.ts";
import { specialLinks } from "./home_links.ts";
import type { ParsedConfig } from "./parse.ts";
import type { Locations } from "./settings.ts";

const USUAL_FOLDERS =
  "Repos repos Projects projects code Code src dev Developer workspace source/repos Documents/GitHub"
    .split(" ");

type PathList = "paths_allow" | "paths_readonly" | "paths_deny" | "paths_deny_exceptions" | "paths_skip";

/** The places where people usually keep projects, as far as they exist here. Never the home itself. */
export function usualProjectFolders(host: Host): string[] {
  const home = realIfVisible(host.home);
  const folders = USUAL_FOLDERS.map((name) => realIfVisible(join(home, name)));
  return [...new Set(folders)].filter((folder) => folder !== home && entryAt(folder)?.isDirectory);
}

/** The folders at the start of a pattern that hold no wildcard, with `[` read as one or as plain text. */
const FIXED_START = { class: /^[^*?[]*(?=[\\/]|$)/, text: /^[^*?]*(?=[\\/]|$)/ };

/** Paths are judged by where they really lie, so a pattern that starts with a link needs a twin. */
function withRealTwin(pattern: string, brackets: keyof typeof FIXED_START): string[] {
  const fixed = FIXED_START[brackets].exec(pattern)?.[0] ?? "";
  if (!isAbsolute(fixed)) return [pattern];
  const real = realIfVisible(resolve(fixed));
  return real === fixed ? [pattern] : [pattern, real + pattern.slice(fixed.length)];
}

/** People also mean a name such as `Taxes [2025]` as it stands, so what closes a path is read both ways. */
function inBothReadings(pattern: string): string[] {
  const asText = withRealTwin(pattern, "text").map((each) => each.replaceAll("[", "[[]"));
  return [...new Set([...withRealTwin(pattern, "class"), ...asText])];
}

export interface PathSources {
  readonly host: Host;
  readonly locations: Locations;
  /** From the command line. */
  readonly folders: readonly string[];
}

export function resolvePathRules(
  { config: { security, shell }, problem }: ParsedConfig,
  { host, locations, folders }: PathSources,
): { rules: PathRules; linkedStartUpFiles: string[]; warnings: string[] } {
  const warnings: string[] = [];
  const each = (key: PathList, read: (expanded: string) => string[]) =>
    (security[key] ?? []).flatMap((entry, i) => {
      try {
        if (/\p{Cc}/u.test(entry)) {
          throw new Failure("config", "has a control character; double each backslash, or write /");
        }
        return read(expandPath(entry, host));
      } catch (error) {
        throw problem(["security", key, i], asFailure(error).message);
      }
    });
  const root = (path: string) => {
    if (host.os !== "windows" && /^([a-z]:|\\\\)/i.test(path)) {
      warnings.push(`${path} is a Windows path and was left out.`);
      return [];
    }
    if (!isAbsolute(path) && !path.startsWith("file://")) {
      throw new Failure("config", `is the relative path ${path}; give the full path, or start it with ~/`);
    }
    if (path.includes("*")) throw new Failure("config", "is a pattern; name each folder in full");
    return [realIfVisible(absolutePath(path, host))];
  };
  const pattern = (text: string) => {
    if (/\{.*,.*\}/.test(text)) {
      throw new Failure("config", "uses {a,b}, which patterns do not have; give one entry for each");
    }
    if (text.split(/[\\/]/).includes("..")) throw new Failure("config", "has .. in it; give the full path");
    return text.startsWith("file://") ? absolutePath(text, host) : text;
  };

  const readonly = each("paths_readonly", root);
  // An unset variable in a client's entry must not allow wherever the client happened to start us.
  if (folders.some((folder) => folder.trim() === "")) {
    throw new Failure("config", "A folder on the command line is empty.");
  }
  const given = folders.map((folder) => realIfVisible(resolve(expandHome(folder, host))));
  const unset = security.paths_allow === undefined && given.length + readonly.length === 0;
  const roots = [
    ...new Set([...(unset ? usualProjectFolders(host) : each("paths_allow", root)), ...given, ...readonly]),
  ];
  const present = roots.filter((root) => entryAt(root)?.isDirectory);
  warnings.push(
    ...roots.filter((path) => !present.includes(path)).map((path) =>
      `The allowed folder ${path} does not exist, or is not a folder.`
    ),
  );
  const rules: PathRules = {
    os: host.os,
    home: realIfVisible(host.home),
    caseBlind: host.os !== "linux" || present.some(ignoresCase),
    roots,
    readonly,
    scratch: shell.enabled && shell.confinement && host.os !== "windows" ? locations.scratch : undefined,
    state: [...new Set([locations.home, locations.data, locations.configFile].map(realIfVisible))],
    deny: each("paths_deny", (text) => inBothReadings(pattern(text))),
    denyExceptions: each("paths_deny_exceptions", (text) => withRealTwin(pattern(text), "class")),
    denyExceptionExtensions: security.paths_deny_exception_extensions.map((ending) =>
      ending.replace(/^\.?/, ".")
    ),
    skip: each("paths_skip", (text) => inBothReadings(pattern(text))),
  };
  const links = specialLinks(rules);
  const linkedCredentials = links.credentials.map((link) => exactPattern(realIfVisible(link)));
  return {
    rules: { ...rules, deny: [...rules.deny, ...linkedCredentials] },
    linkedStartUpFiles: links.runsLater.map(realIfVisible),
    warnings,
  };
}
