/** What a confined command sees of the file system, in terms that every mechanism can enforce. */
import { posix } from "node:path";
import { Failure } from "../../platform/failure.ts";
import { isWithin } from "../../platform/paths.ts";
import { isClosed } from "../../policy/commands/closed.ts";
import type { PathPolicy } from "../../policy/paths.ts";
import type { Mark } from "../jobs/masks/mod.ts";

const { basename, dirname } = posix;

/** `inspect` is for read-only commands, and `work` for those that were approved. */
export type Mode = "inspect" | "work";

/** `scratch` is an empty folder that is thrown away. `empty` is a read-only one that may not exist yet. */
export type Access = "read" | "write" | "scratch" | "empty" | "hidden-folder" | "hidden-file";

export interface View {
  /** Outer paths come first, and an inner one overrides them. All else is absent. */
  readonly paths: ReadonlyMap<string, Access>;
  readonly network: boolean;
}

export interface Needs {
  readonly mode: Mode;
  /** The repositories that the command runs in, or its folders where there is none. */
  readonly projects: readonly string[];
  /** Denied files that git tracks. Masked, they would look changed, and could be committed so. */
  readonly tracked: readonly string[];
  /** It may read files that its arguments do not name. */
  readonly roams: boolean;
}

export interface Surroundings {
  readonly paths: PathPolicy;
  readonly marks: readonly Mark[];
  /** What the command may use outside the roots. */
  readonly places: readonly (readonly [string, Access])[];
}

/** bubblewrap takes 9,000 arguments, and needs up to four for a path. */
const MAX_PATHS = 2000;

const within = (path: string, folder: string): boolean => isWithin(path, folder, "linux");

function* ancestors(path: string): Generator<string> {
  for (let at = path; at !== "/";) yield at = dirname(at);
}

class Layers {
  readonly paths = new Map<string, Access>();

  accessTo(path: string): Access | undefined {
    return [path, ...ancestors(path)].map((each) => this.paths.get(each)).find(Boolean);
  }

  isHidden(path: string): boolean {
    return this.accessTo(path)?.startsWith("hidden") ?? false;
  }

  /** Also pins the folders above it, or renaming one would leave the name free for a forgery. */
  guard(path: string, access: Access): void {
    for (const folder of ancestors(path)) {
      if (this.accessTo(folder) === "write") this.paths.set(folder, "write");
    }
    this.paths.set(path, access);
  }

  ordered(): Map<string, Access> {
    const isCovered = (path: string) =>
      ancestors(path).some((folder) => this.paths.get(folder) === "hidden-folder");
    return new Map(
      [...this.paths].filter(([path]) => !isCovered(path)).sort(([a], [b]) => a.length - b.length),
    );
  }
}

export function viewFor(needs: Needs, { paths, marks, places }: Surroundings): View {
  const { roots, readonly, home } = paths.rules;
  const working = needs.mode === "work";
  const layers = new Layers();
  for (const [path, access] of places) {
    const isFrozen = !working || path === home || paths.runsLater(path) ||
      readonly.some((folder) => within(path, folder));
    const isRoot = access === "read" && roots.includes(path);
    layers.paths.set(path, isRoot && !isFrozen ? "write" : access);
  }
  const freeze = (path: string, access: Access = "read") => {
    if (layers.accessTo(path) === "write") layers.guard(path, access);
  };
  for (const folder of readonly) {
    if (layers.paths.has(folder) && !layers.isHidden(folder)) layers.guard(folder, "read");
  }

  const repositories = new Set(
    marks.filter(({ kind }) => kind === "repository").map(({ path }) => dirname(path)),
  );
  const isOwn = (path: string) =>
    needs.projects.includes(ancestors(path).find((folder) => repositories.has(folder)) ?? dirname(path));
  const marked = new Set(marks.map(({ path }) => path));
  for (const { path, isFolder, kind } of marks.toSorted((a, b) => a.path.length - b.path.length)) {
    if (paths.rootOf(path) === undefined) continue;
    if (kind === "runs-later") freeze(path);
    else if (kind === "repository") {
      const inUse = needs.projects.some((project) => within(path, project));
      // Any file that was ever committed lies in there, merely compressed.
      if (!working && needs.roams && isFolder && !inUse && marked.has(`${path}/objects`)) {
        layers.paths.set(`${path}/objects`, "empty");
      }
      if (!isFolder || !needs.projects.includes(dirname(path))) freeze(path);
      else if (!marked.has(`${path}/hooks`)) freeze(`${path}/hooks`, "empty");
    } else if (
      (kind === "secret" || kind === "closed") && !needs.tracked.some((file) => within(file, path))
    ) {
      const ownEnv = working && kind === "secret" && /^\.env($|[.-])/.test(basename(path)) && isOwn(path);
      if (ownEnv) continue;
      const access = isFolder ? "hidden-folder" : "hidden-file";
      // What is denied by its name stays so wherever it is moved, and a pin would get in the way of `git mv`.
      if (isClosed(paths, `/${basename(path)}`, isFolder)) layers.paths.set(path, access);
      else layers.guard(path, access);
    }
  }
  if (layers.paths.size > MAX_PATHS) {
    throw new Failure(
      "limit",
      `Confinement would have to hide or protect more than ${MAX_PATHS} files in the allowed folders. The ` +
        "person can deny their folders as a whole in security.paths_deny, or allow smaller folders.",
    );
  }
  return { paths: layers.ordered(), network: working };
}
