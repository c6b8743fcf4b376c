/** The Deno permissions that one config needs on this machine, for baking into a personal binary. */
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Failure } from "../base/failure.ts";
import { Places } from "../commands/confinement/places.ts";
import { availableShells } from "../commands/shells/shell.ts";
import type { Settings } from "../config/settings.ts";
import { browserProgram } from "../platform/browser.ts";
import { dialogCommands } from "../platform/dialog.ts";
import { isWithin } from "../platform/paths.ts";
import { type Environment, findProgram, pathFolders } from "../platform/programs.ts";
import { PathPolicy } from "../policy/paths.ts";
import { ChildEnvironment } from "../processes/environment.ts";
import { pythonJournalFile } from "../tools/journal/opened.ts";
import { providersOf } from "../tools/tasks/providers.ts";
import { workerAccess } from "../workers/permissions.ts";
import { systemHelpers } from "./helper_programs.ts";

const KINDS = ["read", "write", "run", "net"] as const;

/** What one part of the program needs. `"any"` is for what cannot be known from the config. */
type Needs = Partial<Record<typeof KINDS[number], readonly string[] | "any">>;

export interface Build {
  /** Started again for the console. */
  readonly executable: string;
  /** Where the bundle lies, unless it is inside the executable. */
  readonly sources?: string;
}

function always(settings: Settings, { executable, sources }: Build, env: Environment): Needs {
  const { host, locations: { home, data, configFile } } = settings;
  const { read, write } = workerAccess(settings);
  const helpers = [...dialogCommands(host), browserProgram(host) ?? [], ...systemHelpers(host), "git"].flat();
  return {
    // Programs are looked for on the PATH.
    read: [...read, home, data, configFile, ...pathFolders(env.PATH), ...sources ? [sources] : []],
    write: [...write, home, data],
    run: [executable, ...installed(helpers, env)],
    net: ["127.0.0.1"],
  };
}

/**
 * Confining a command takes a look at all that it will be shown. The PTY add-on is left out: Deno opens a
 * terminal only with unscoped read and write.
 */
function forCommands(settings: Settings, env: Environment): Needs {
  const shells = availableShells(settings, env).map(({ path }) => path);
  const files = [".gitconfig", ".config/git"].map((name) => join(settings.host.home, name));
  const scratch = join(settings.locations.scratch, "..");
  const shown = settings.host.os === "windows" ? [] : new Places(settings).for(
    { mode: "work", env, programs: shells, files },
    new PathPolicy(settings.pathRules),
  )
    .filter(([, access]) => access === "read" || access === "write").map(([path]) => path);
  return {
    read: [...shown, ...shells, tmpdir(), scratch],
    write: [tmpdir(), scratch],
    run: [...shells, ...installed(["bwrap", "/usr/bin/sandbox-exec"], env)],
  };
}

function installed(names: readonly string[], env: Environment): string[] {
  return names.flatMap((name) => findProgram(name, env) ?? []);
}

export async function narrowFlags(settings: Settings, build: Build): Promise<string[]> {
  const { groups, host } = settings;
  const env = await new ChildEnvironment({ settings }).get();
  const needs = [always(settings, build, env)];
  if (groups.has("shell")) needs.push(forCommands(settings, env));
  if (groups.has("ssh")) {
    const agent = env.SSH_AUTH_SOCK ? [env.SSH_AUTH_SOCK] : [];
    needs.push({
      read: [join(host.home, ".ssh"), "/etc/ssh", ...agent],
      write: agent,
      run: installed(["ssh", "ssh-keygen"], env),
      net: "any",
    });
  }
  if (groups.has("journal")) needs.push({ read: [pythonJournalFile(settings)] });
  if (groups.has("portal")) needs.push({ net: "any" });
  if (groups.has("tasks")) {
    const hosts = providersOf(settings).flatMap(({ base_url }) => URL.parse(base_url)?.host ?? []);
    needs.push({ net: hosts, run: installed(["cloudflared"], env) });
  }

  const flags = KINDS.flatMap((kind) => {
    if (needs.some((need) => need[kind] === "any")) return `--allow-${kind}`;
    const all = [...new Set(needs.flatMap((need) => need[kind] ?? []))];
    const isCovered = (path: string) =>
      all.some((other) =>
        other !== path && isWithin(path, other, host.os) && !isWithin(other, path, host.os)
      );
    const list = all.filter((item) => !isCovered(item));
    const split = list.find((item) => item.includes(","));
    if (split) {
      throw new Failure(
        "config",
        `Deno's flags cannot name ${split}, which has a comma. Use the general binary.`,
      );
    }
    return list.length > 0 ? `--allow-${kind}=${list.join()}` : [];
  });
  return [...flags, "--allow-env", "--allow-sys"];
}
