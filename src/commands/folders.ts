/** Checks the paths in a command line, from every folder that the shell may be in by then. */
import { dirname, join, resolve } from "node:path";
import { asFailure, Failure } from "../base/failure.ts";
import { entryAt } from "../base/presence.ts";
import { inScratch, realThroughScratch } from "../gate/scratch_path.ts";
import { absolutePath, expandHome } from "../platform/paths.ts";
import { lstatIfExists, realPath } from "../platform/real_path.ts";
import { isClosed } from "../policy/closed.ts";
import type { Access, PathPolicy } from "../policy/paths.ts";
import { isPublicSystemPath } from "./confinement/places.ts";
import type { SimpleCommand, Word } from "./verdicts/script.ts";

const MAX_FOLDERS = 16;
const DEVICES = /^(\/dev\/(null|stdin|zero|u?random)|nul|-|)$/i;

type Located = { readonly named: string; readonly real: string; readonly isFolder: boolean };

/** The kernel follows a link before the ".." after it, whereas resolving the whole path would fold the two away. */
function followed(path: string, base: string): string {
  return path.split("/").reduce(
    (real, name) => realPath(join(real, name)),
    path.startsWith("/") ? "/" : realPath(base),
  );
}

/** Where a path leads, or why a command may not use it. Bulk, which file tools refuse, is open to commands. */
function locate(
  paths: PathPolicy,
  typed: string,
  base: string | undefined,
  access: Access,
  confined = false,
): Located | string {
  const refusal = (path: string, isFolder: boolean) => {
    // Confinement hides those of the system's files that are not for everyone.
    if (confined && access === "read" && isPublicSystemPath(path, paths)) return undefined;
    const isBulk = paths.rootOf(path) !== undefined && paths.denial(path, isFolder, access)?.kind === "bulk";
    return isBulk ? undefined : paths.refusal(path, access, isFolder);
  };
  const given = absolutePath(typed, paths.rules, base);
  const named = (confined && inScratch(given, paths, { evenIfTaken: true })) || given;
  // Merely looking at a network path makes Windows log in to that host.
  // And Deno lets nobody look into /proc or /sys.
  const byName = /^(\\\\|\/(proc|sys)\/)/.test(named) ? refusal(named, false) : undefined;
  if (byName !== undefined) return byName;
  const isFolded = paths.rules.os !== "windows" && typed.includes("..") && named === given;
  const real = isFolded
    ? followed(expandHome(typed, paths.rules), base ?? "/")
    : confined
    ? realThroughScratch(named, paths)
    : realPath(named);
  const isFolder = lstatIfExists(real)?.isDirectory ?? false;

  return refusal(isClosed(paths, named, isFolder) ? named : real, isFolder) ?? { named, real, isFolder };
}

/** The real folder that a command starts in: the one that was asked for, or else the first allowed one. */
export function startingFolder(paths: PathPolicy, typed: string | undefined): string {
  const { roots } = paths.rules;
  const wanted = typed ??
    roots.find((root) => lstatIfExists(root)?.isDirectory && !isClosed(paths, root, true));
  if (wanted === undefined) {
    throw new Failure("config", "No folder is allowed yet. The person can add one in security.paths_allow.");
  }
  const found = locate(
    paths,
    inScratch(wanted, paths) ?? wanted,
    roots.length === 1 ? roots[0] : undefined,
    "read",
  );
  if (typeof found === "string") throw new Failure("refused", `Access denied: ${wanted}: ${found}`);
  if (!found.isFolder) throw new Failure("input", `working_dir ${wanted} is not a folder that exists.`);
  return found.real;
}

/** The nearest folder that exists at or above a path. */
export function existingFolder(path: string): string {
  return dirname(path) === path || lstatIfExists(path)?.isDirectory ? path : existingFolder(dirname(path));
}

/** The real folder for an entry of a call's `writes`. */
export function writableFolder(paths: PathPolicy, typed: string, base: string): string {
  const found = locate(paths, typed, base, "write");
  if (typeof found === "string") throw new Failure("refused", `Access denied: ${typed}: ${found}`);
  return existingFolder(found.real);
}

export interface PathCheck {
  /** It is refused wherever the shell may be. */
  readonly refusal?: string;
  /** It is allowed wherever the shell may be. */
  readonly certain: boolean;
  readonly found: readonly Located[];
}

export class Folders {
  /** With links unresolved, because the shell's `cd ..` removes the last name of that path. */
  #current: readonly string[];
  /** False once the shell may be in a folder that is not among them. */
  #known = true;

  constructor(private readonly paths: PathPolicy, start: string, private readonly confined: boolean) {
    this.#current = [start];
  }

  check(typed: string, access: Access = "read"): PathCheck {
    if (DEVICES.test(typed)) return { certain: true, found: [] };
    const results = this.#current.map((base) => {
      try {
        return locate(this.paths, typed, base, access, this.confined);
      } catch (error) {
        return asFailure(error);
      }
    });
    const found = results.filter((each): each is Located => typeof each === "object" && "real" in each);
    const refusal = found.length === 0 && this.#known
      ? results.find((each) => typeof each === "string")
      : undefined;
    return { refusal, certain: this.#known && found.length === results.length, found };
  }

  /** Whether an argument, if it were a path, could lead a program to a closed file. */
  couldExpose(text: string, entersFolders: boolean): boolean {
    const { certain, found } = this.check(text);
    if (certain) {
      return found.some(({ isFolder, real }) => isFolder ? entersFolders : /[\\/]\.git[\\/]/.test(real));
    }
    const { rules } = this.paths;
    if (rules.os === "windows" || !this.#known || text.includes("..")) return true;
    return this.#current.map((base) => entryAt(resolve(base, expandHome(text, rules))))
      .some((entry) => entry && (entersFolders || !entry.isDirectory));
  }

  /** A wildcard is checked as the folder whose names it matches. */
  checkWord({ kind, text, prefix }: Word): PathCheck {
    if (kind === "literal") return this.check(text);
    if (kind !== "glob") return { certain: false, found: [] };
    const folder = prefix.replace(/[^\\/]*$/, "");
    const checked = this.check(folder || ".");
    return { ...checked, certain: checked.certain && !/^\.|[\\/]/.test(text.slice(folder.length)) };
  }

  /** Follows a `cd`. `target` is null if its text does not tell where to. */
  enter(target: string | null, runs: SimpleCommand["runs"]): PathCheck {
    const checked = target === null ? { certain: false, found: [] } : this.check(target);
    const entered = checked.found.filter(({ isFolder }) => isFolder);
    const surely = runs === "once" && entered.length === this.#current.length;
    // Whether a link is followed before or after ".." is the shell's choice, so both are kept.
    const spellings = checked.found.flatMap(({ named, real }) => [named, real]);
    const next = [...new Set([...surely ? [] : this.#current, ...spellings])];
    this.#current = next.slice(0, MAX_FOLDERS);
    this.#known &&= checked.certain && runs !== "repeatedly" && next.length <= MAX_FOLDERS;

    return checked;
  }

  /** From here on, the shell may be anywhere. */
  lose(): void {
    this.#known = false;
  }
}
