/** Decides which git settings are dangerous. The person's own are trusted, and a repository's are not. */
import { Failure } from "../base/failure.ts";

/** The command whose output `parseConfig` reads. */
export const LIST_CONFIG = ["config", "--list", "-z", "--show-scope", "--show-origin"];

/** Keys that make git start a program, and that `QUIET_GIT` leaves on because results depend on them. */
const PROGRAM_KEY =
  /^(diff\.external|diff\..*\.(command|textconv)|filter\..*\..*|lfs\.extension\..*|merge\..*\.driver|gpg\.(.*\.)?program|core\.alternaterefscommand|trailer\..*\.(cmd|command))$/s;
/** Keys known to start nothing and send nothing, even in a commit or a push. */
const HARMLESS_KEY =
  /^(core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|hookspath)|extensions\.(objectformat|refstorage)|commit\.gpgsign|(user|branch|pull|init)\..*|remote\..*\.(url|fetch))$/;

export interface ConfigEntry {
  readonly key: string;
  readonly value: string;
  /** The system or global config file that sets it, if one does. */
  readonly personalFile?: string;
  /** "program" can run in a command that only reads. "unknown" matters in one that commits or pushes. */
  readonly risk: "none" | "unknown" | "program";
}

export function parseConfig(listing: string): ConfigEntry[] {
  const entries = listing.matchAll(/([^\0]*)\0([^\0]*)\0([^\0\n]*)\n?([^\0]*)\0/g);
  return Array.from(entries, ([, scope, origin = "", key = "", value = ""]): ConfigEntry => {
    if (scope === "system" || scope === "global") {
      return { key, value, personalFile: origin.replace(/^file:/, ""), risk: "none" };
    }
    // The "command" scope holds our own overrides.
    if (scope === "command" || HARMLESS_KEY.test(key)) return { key, value, risk: "none" };
    const isProgram = PROGRAM_KEY.test(key) || (key.startsWith("alias.") && value.startsWith("!"));
    return { key, value, risk: isProgram ? "program" : "unknown" };
  });
}

/** The filters that the repository configures. The person's own, such as Git LFS, are not among them. */
export function repositoryFilters(config: readonly ConfigEntry[]): string[] {
  const names = config.filter(({ risk }) => risk === "program").flatMap(({ key }) =>
    key.startsWith("lfs.extension.") ? "lfs" : /^filter\.(.*)\.[^.]*$/s.exec(key)?.[1] ?? []
  );
  return [...new Set(names)];
}

/** The value for `GitOptions.config` that switches these filters off. */
export function disablingFilters(names: readonly string[]): string[] {
  return names.flatMap((name) => {
    // `git -c` cannot spell a name that holds "=" or is not UTF-8.
    if (/[=\ufffd]/.test(name)) throw new Failure("refused", `its filter "${name}" cannot be switched off`);
    return ["clean=", "smudge=", "process=", "required=false"].map((setting) => `filter.${name}.${setting}`);
  });
}
