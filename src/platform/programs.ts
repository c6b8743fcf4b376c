/** Finding a program the way a shell does. */
import { orUndefined } from "../base/failure.ts";
import { isPresent } from "../base/presence.ts";
import { OS, type Os } from "./host.ts";
import { pathsOf } from "./paths.ts";
import { realIfVisible } from "./real_path.ts";

export type Environment = Readonly<Record<string, string>>;

/** What it takes to start a program, on pipes or on a terminal. */
export interface SpawnOptions {
  readonly program: string;
  readonly args: readonly string[];
  /** The whole environment. */
  readonly env: Environment;
  readonly cwd?: string;
  /** For cmd, which has quoting rules of its own: the arguments are joined as they are. */
  readonly verbatim?: boolean;
}

export const WINDOWS_PATHEXT = [".COM", ".EXE", ".BAT", ".CMD"];

/** The absolute folders of a PATH. A relative one would let any project supply its own `git`. */
export function pathFolders(path: string | undefined, os: Os = OS): string[] {
  const { delimiter, isAbsolute } = pathsOf(os);
  const folders = (path ?? "").split(delimiter);
  return [...new Set(os === "windows" ? folders.map((folder) => folder.replaceAll('"', "")) : folders)]
    .filter(isAbsolute);
}

const SYSTEM_FOLDER = /^(\/(usr\/)?s?bin\/|[a-z]:\\(Windows|Program Files)\\)/i;

/** The part of the path policy that knows the allowed folders. */
export interface AllowedFolders {
  rootOf(path: string): string | undefined;
}

/** Whether a tool could have put this program, or the link to it, in place. */
export function isReplaceable(paths: AllowedFolders, program: string): boolean {
  return [program, realIfVisible(program)]
    .some((path) => !SYSTEM_FOLDER.test(path) && paths.rootOf(path) !== undefined);
}

/** A PATH for starting `name` without approval or a sandbox. It lacks the folders that tools can write to. */
export function trustedPath(name: string, path: string | undefined, paths: AllowedFolders): string {
  const { basename, delimiter, join } = pathsOf(OS);
  return pathFolders(path).filter((folder) => !isReplaceable(paths, join(folder, basename(name)))).join(
    delimiter,
  );
}

export function isProgram(path: string): boolean {
  // Most that are sought are missing, and throwing costs more than asking twice.
  const info = isPresent(path) ? orUndefined(() => Deno.statSync(path)) : undefined;
  return info?.isFile === true && (OS === "windows" || ((info.mode ?? 0) & 0o111) !== 0);
}

/** The absolute path of a program, given its bare name or its absolute path. Links are not resolved. */
export function findProgram(name: string, env: Environment, os: Os = OS): string | undefined {
  const { basename, extname, isAbsolute, join } = pathsOf(os);
  if (!isAbsolute(name) && basename(name) !== name) return undefined;
  const known = env.PATHEXT?.toUpperCase().split(";").filter(Boolean) ?? WINDOWS_PATHEXT;
  const endings = os !== "windows" || known.includes(extname(name).toUpperCase()) ? [""] : known;
  const places = isAbsolute(name) ? [name] : pathFolders(env.PATH, os).map((folder) => join(folder, name));
  return places.flatMap((place) => endings.map((ending) => place + ending.toLowerCase())).find(isProgram);
}

/**
 * What a helper program prints, or undefined if it is missing, fails or takes too long. A bare name is sought
 * on the PATH of `env`, and never on our own, which may lead into a project.
 */
export async function outputOf(
  program: string,
  args: readonly string[],
  { timeoutMs = 5000, ...options }: { env?: Environment; cwd?: string; timeoutMs?: number } = {},
): Promise<string | undefined> {
  const found = pathsOf(OS).basename(program) === program ? findProgram(program, options.env ?? {}) : program;
  if (found === undefined) return undefined;
  const { promise: late, resolve } = Promise.withResolvers<undefined>();
  const timer = setTimeout(() => resolve(undefined), timeoutMs);
  try {
    const child = new Deno.Command(found, {
      ...options,
      args: [...args],
      clearEnv: options.env !== undefined,
      // Its own session, or an interactive shell would take over our terminal.
      detached: OS !== "windows",
      stdin: "null",
      stdout: "piped",
      stderr: "null",
    }).spawn();
    const result = await Promise.race([child.output(), late]);
    if (result === undefined) child.kill("SIGKILL");
    return result?.success ? new TextDecoder().decode(result.stdout) : undefined;
  } catch {
    return undefined;
  } finally {
    clearTimeout(timer);
  }
}
