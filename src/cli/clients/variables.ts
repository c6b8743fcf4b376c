/** The variables that the server needs, and what a client lets through of the person's environment. */
import { readConfigText } from "../../config/load.ts";
import { variablesIn } from "../../config/expand.ts";
import type { Settings } from "../../config/settings.ts";
import { DESKTOP_VARIABLES } from "../../platform/client_files.ts";
import type { Environment } from "../../platform/programs.ts";

type Entry = Readonly<Record<string, unknown>>;

/** How a client that strips the environment is told to pass a variable on. Values are never written down. */
export interface Stripping {
  strips(name: string): boolean;
  passing(entry: Entry, names: readonly string[]): Entry;
}

const CODEX_KEEPS = /^(HOME|LANG|LC_ALL|LOGNAME|PATH|SHELL|TERM|TMPDIR|TZ|USER)$/;
const listed = ({ env_vars }: Entry): unknown[] => Array.isArray(env_vars) ? env_vars : [];

export const CODEX_STRIPPING: Stripping = {
  strips: (name) => !CODEX_KEEPS.test(name),
  passing: (entry, names) => ({ ...entry, env_vars: [...new Set([...listed(entry), ...names])] }),
};

export const GEMINI_STRIPPING: Stripping = {
  strips: (name) =>
    /TOKEN|SECRET|PASSW(OR)?D|KEY|AUTH|CREDENTIAL|CREDS|PRIVATE|CERT|^DATABASE_URL$/i.test(name),
  passing: (entry, names) => ({
    ...entry,
    env: { ...Object.fromEntries(names.map((name) => [name, `$${name}`])), ...Object(entry.env) },
  }),
};

/** The desktop's, those that the config names, and those that are set now and bear on us. */
export function neededVariables({ config, locations }: Settings, env: Environment): string[] {
  const ours =
    /^(PORTAL_\w+|PERSONAL_MCP_GIT_BASH_PATH|XDG_CONFIG_HOME|DENO_DIR|BROWSER|(HTTPS?|NO)_PROXY)$/i;
  const named = [...variablesIn(readConfigText(locations.configFile) ?? ""), ...config.shell.pass_env];
  const set = Object.keys(env).filter((name) => ours.test(name) || named.includes(name));
  return [...DESKTOP_VARIABLES, ...set.sort()];
}

/** What the server gets when the client is started in `env`. */
export function environmentOf(entry: Entry, stripping: Stripping | undefined, env: Environment): Environment {
  const kept = Object.entries(env).filter(([name]) =>
    !stripping?.strips(name) || listed(entry).includes(name)
  );
  // Each client has its own way to refer to a variable.
  const reference = /\$(\w+)|\$?\{(?:env:)?(\w+)\}/g;
  const given = Object.entries(Object(entry.env)).map(([name, value]) => [
    name,
    String(value).replace(reference, (_, bare, braced) => env[bare ?? braced] ?? ""),
  ]);
  return Object.fromEntries([...kept, ...given].filter(([, value]) => value !== ""));
}
