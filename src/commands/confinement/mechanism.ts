/** Finds how this machine can confine a command. Only running one shows whether it can. */
import { join } from "node:path";
import { writeOwnFile } from "../../base/own_files.ts";
import type { Settings } from "../../config/settings.ts";
import { type Environment, findProgram, pathFolders } from "../../platform/programs.ts";
import { PathPolicy } from "../../policy/paths.ts";
import type { Launch } from "../../processes/child.ts";
import { LANDLOCK_SCRIPT, unixSocketFilter } from "./abstract_sockets.ts";
import { bubblewrapArguments, standInFile } from "./bubblewrap.ts";
import { maskedByScript, spellable } from "./many_masks.ts";
import { loadSeatbelt } from "./seatbelt.ts";
import type { View } from "./view.ts";

/** A command on a `terminal` takes Ctrl+C itself, and one in the `background` outlives this server. */
export type Lifetime = "call" | "terminal" | "background";

export interface Mechanism {
  readonly name: string;
  wrap(launch: Launch, view: View, lifetime: Lifetime): Launch;
  /** The same, with a quicker way to hide many files, which needs a trial of its own. */
  forManyMasks?(folder: string): Mechanism;
}

/** How to start a command so that it cannot reach abstract sockets. */
interface SocketGuard {
  readonly outside: readonly string[];
  readonly options: readonly string[];
  readonly inside: readonly string[];
}

const NO_GUARD: SocketGuard = { outside: [], options: [], inside: [] };

interface Bubblewrap {
  readonly name: string;
  readonly bwrap: string;
  readonly guard: SocketGuard;
  readonly dataFolder: string;
  /** Where lists of masks go, if a script is to mount them. */
  readonly lists?: string;
}

function bubblewrap(setup: Bubblewrap): Mechanism {
  const { name, bwrap, guard, dataFolder, lists } = setup;
  return {
    name,
    forManyMasks: (lists) => bubblewrap({ ...setup, lists }),
    wrap({ program, args, env, cwd = "/" }, whole, lifetime) {
      const standIn = standInFile(dataFolder);
      const { view, ...masking } = lists
        ? maskedByScript(whole, lists)
        : { view: spellable(whole), options: [], inside: [] };
      const { outside, options, inside } = view.network ? guard : NO_GUARD;
      // Ctrl+C goes to bubblewrap too, which would exit and end a REPL with it.
      const shielded = lifetime === "terminal";
      const [first = bwrap, ...rest] = [
        ...shielded ? ["/bin/sh", "-c", 'trap "" INT QUIT; exec "$@"', "sh"] : [],
        ...[...outside, bwrap, ...options, ...bubblewrapArguments(view, cwd, standIn), ...masking.options],
        ...lifetime === "background" ? [] : ["--die-with-parent"],
        ...lifetime === "call" ? ["--new-session"] : [],
        ...[
          "--",
          ...masking.inside,
          ...inside,
          ...shielded ? ["/usr/bin/env", "--default-signal=INT,QUIT"] : [],
          program,
          ...args,
        ],
      ];
      // All that it starts is in a session of its own, and ends with it.
      return { program: first, args: rest, env, cwd, sharesGroup: lifetime === "call" };
    },
  };
}

export function withLandlock(bwrap: string, dataFolder: string): Mechanism {
  const inside = ["/usr/bin/perl", "-e", LANDLOCK_SCRIPT, "--"];
  return bubblewrap({ name: "bubblewrap and Landlock", bwrap, dataFolder, guard: { ...NO_GUARD, inside } });
}

export function withSeccomp(bwrap: string, dataFolder: string): Mechanism {
  const filter = join(dataFolder, `no-unix-sockets-${Deno.build.arch}.bpf`);
  writeOwnFile(filter, unixSocketFilter(Deno.build.arch));
  const outside = ["/bin/sh", "-c", 'exec "$@" 9<"$0"', filter];
  const guard = { outside, options: ["--seccomp", "9"], inside: [] };
  return bubblewrap({ name: "bubblewrap and seccomp", bwrap, dataFolder, guard });
}

/** The mechanism that works here, or why none does. */
export async function findMechanism(
  settings: Settings,
  env: Environment,
  whyNot: (mechanism: Mechanism) => Promise<string | undefined>,
): Promise<Mechanism | string> {
  const { os } = settings.host;
  if (!settings.config.shell.confinement) return "shell.confinement is off";
  if (os === "windows") return "Windows offers no confinement that personal-mcp can use";
  if (os === "darwin") {
    const seatbelt = { name: "Seatbelt", wrap: await loadSeatbelt() };
    return await whyNot(seatbelt).then((why) => why ? `Seatbelt failed (${why})` : seatbelt);
  }

  // A bwrap that tools could have written would confine nothing.
  const paths = new PathPolicy(settings.pathRules);
  const folders = pathFolders(env.PATH).filter((folder) => folder === "/usr/bin" || !paths.rootOf(folder));
  const bwrap = findProgram("bwrap", { PATH: folders.join(":") });
  if (bwrap === undefined) return "bubblewrap is not installed (its package is named bubblewrap)";
  const preferred = withLandlock(bwrap, settings.locations.data);
  if (await whyNot(preferred) === undefined) return preferred;
  const fallback = withSeccomp(bwrap, settings.locations.data);
  const why = await whyNot(fallback);
  return why === undefined ? fallback : `bubblewrap cannot run here (${why})`;
}
