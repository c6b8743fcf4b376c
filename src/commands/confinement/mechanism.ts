/** Finds how this machine can confine a command. Only running one shows whether it can. */
import { join } from "node:path";
import { asFailure } from "../../base/failure.ts";
import { writeOwnFile } from "../../base/own_files.ts";
import { isPresent } from "../../base/presence.ts";
import type { Settings } from "../../config/settings.ts";
import { type Environment, findProgram, pathFolders } from "../../platform/programs.ts";
import { PathPolicy } from "../../policy/paths.ts";
import { Redactor } from "../../policy/redactor.ts";
import { type Launch, runToEnd } from "../../processes/child.ts";
import { LANDLOCK_SCRIPT, unixSocketFilter } from "./abstract_sockets.ts";
import { bubblewrapArguments } from "./bubblewrap.ts";
import { seatbeltArguments } from "./seatbelt.ts";
import type { View } from "./view.ts";

/** A command on a `terminal` takes Ctrl+C itself, and one in the `background` outlives this server. */
export type Lifetime = "call" | "terminal" | "background";

export interface Mechanism {
  readonly name: string;
  wrap(launch: Launch, view: View, lifetime: Lifetime): Launch;
}

/** How to start a command so that it cannot reach abstract sockets. */
interface SocketGuard {
  readonly outside: readonly string[];
  readonly options: readonly string[];
  readonly inside: readonly string[];
}

const NO_GUARD: SocketGuard = { outside: [], options: [], inside: [] };

function bubblewrap(name: string, bwrap: string, guard: SocketGuard): Mechanism {
  return {
    name,
    wrap({ program, args, env, cwd = "/" }, view, lifetime) {
      const { outside, options, inside } = view.network ? guard : NO_GUARD;
      // Ctrl+C goes to bubblewrap too, which would exit and end a REPL with it.
      const shielded = lifetime === "terminal";
      const [first = bwrap, ...rest] = [
        ...shielded ? ["/bin/sh", "-c", 'trap "" INT QUIT; exec "$@"', "sh"] : [],
        ...[...outside, bwrap, ...options, ...bubblewrapArguments(view, cwd)],
        ...lifetime === "background" ? [] : ["--die-with-parent"],
        ...[
          "--",
          ...inside,
          ...shielded ? ["/usr/bin/env", "--default-signal=INT,QUIT"] : [],
          program,
          ...args,
        ],
      ];
      return { program: first, args: rest, env, cwd };
    },
  };
}

export function withLandlock(bwrap: string): Mechanism {
  const inside = ["/usr/bin/perl", "-e", LANDLOCK_SCRIPT, "--"];
  return bubblewrap("bubblewrap and Landlock", bwrap, { ...NO_GUARD, inside });
}

export function withSeccomp(bwrap: string, dataFolder: string): Mechanism {
  const filter = join(dataFolder, `no-unix-sockets-${Deno.build.arch}.bpf`);
  writeOwnFile(filter, unixSocketFilter(Deno.build.arch));
  const outside = ["/bin/sh", "-c", 'exec "$@" 9<"$0"', filter];
  return bubblewrap("bubblewrap and seccomp", bwrap, { outside, options: ["--seccomp", "9"], inside: [] });
}

const SEATBELT: Mechanism = {
  name: "Seatbelt",
  wrap: (launch, view) => ({
    ...launch,
    program: "/usr/bin/sandbox-exec",
    args: [...seatbeltArguments(view), "--", launch.program, ...launch.args],
  }),
};

async function whyNot(mechanism: Mechanism): Promise<string | undefined> {
  const system = ["/usr", "/bin", "/lib", "/lib64", "/nix/store", "/System"].filter((path) =>
    isPresent(path)
  );
  const view: View = { paths: new Map(system.map((path) => [path, "read"])), network: true };
  const trial = mechanism.wrap({ program: "/bin/sh", args: ["-c", ":"], env: {}, cwd: "/" }, view, "call");
  try {
    const { code, stderr } = await runToEnd(trial, { timeoutMs: 20_000, maxBytes: 2000 });
    return code === 0 ? undefined : stderr.text(new Redactor(undefined)).trim() || `exit code ${code}`;
  } catch (error) {
    return asFailure(error).message;
  }
}

/** The mechanism that works here, or why none does. */
export async function findMechanism(settings: Settings, env: Environment): Promise<Mechanism | string> {
  const { os } = settings.host;
  if (!settings.config.shell.confinement) return "shell.confinement is off";
  if (os === "windows") return "Windows offers no confinement that personal-mcp can use";
  if (os === "darwin") {
    return await whyNot(SEATBELT).then((why) => why ? `Seatbelt failed (${why})` : SEATBELT);
  }

  // A bwrap that tools could have written would confine nothing.
  const paths = new PathPolicy(settings.pathRules);
  const folders = pathFolders(env.PATH).filter((folder) => folder === "/usr/bin" || !paths.rootOf(folder));
  const bwrap = findProgram("bwrap", { PATH: folders.join(":") });
  if (bwrap === undefined) return "bubblewrap is not installed (its package is named bubblewrap)";
  const preferred = withLandlock(bwrap);
  if (await whyNot(preferred) === undefined) return preferred;
  const fallback = withSeccomp(bwrap, settings.locations.data);
  const why = await whyNot(fallback);
  return why === undefined ? fallback : `bubblewrap cannot run here (${why})`;
}
