/** What a confined command sees of the file system, in terms that every mechanism can enforce. */
import { posix } from "node:path";
import { isWithin } from "../../platform/paths.ts";
import { isInGitFolder, isProjectSecret } from "../../policy/known_paths.ts";
import type { PathPolicy } from "../../policy/paths.ts";
import { isHiding, type Mark } from "./mask_jobs.ts";

const { basename, dirname, join } = posix;

/** `inspect` is for read-only commands, and `work` for those that were approved. */
export type Mode = "inspect" | "work";

/** `empty` is a read-only folder that may not exist yet. */
export type Access = "read" | "write" | "empty" | "hidden-folder" | "hidden-file";

export interface View {
  /** Outer paths come first, and an inner one overrides them. All else is absent. */
  readonly paths: ReadonlyMap<string, Access>;
  /** The paths that show another folder than their own. There are none on macOS, which cannot mount. */
  readonly sources?: ReadonlyMap<string, string>;
  readonly network: boolean;
}

/** What a command may use beyond reading the roots. */
export interface Reach {
  /** The machine's network. Without it, it has only a loopback of its own. */
  readonly network: boolean;
  /** The `.env` files of its `projects`. */
  readonly secrets: boolean;
  /** Exactly the folders in the roots that it may change: projects, and their git folders that lie elsewhere. */
  readonly writes: readonly string[];
}

export interface Needs extends Reach {
  readonly mode: Mode;
  /** The repositories that the command runs in, or its folders where there is none. */
  readonly projects: readonly string[];
  /** Where those repositories and their submodules keep their data. */
  readonly gitFolders: readonly string[];
  /** Denied files that git tracks. Masked by themselves, they would look changed. In a masked folder they do not. */
  readonly tracked: readonly string[];
  /** It may read files that its arguments do not name. */
  readonly roams: boolean;
}

export interface Surroundings {
  readonly paths: PathPolicy;
  readonly marks: readonly Mark[];
  /** What the command may use outside the roots. */
  readonly places: readonly (readonly [string, Access])[];
  readonly sources: ReadonlyMap<string, string>;
  /** Paths that stay read-only inside what it may write. */
  readonly frozen: readonly string[];
  /** Whether it would be denied wherever it was moved. */
  isDeniedByName(mark: Mark): boolean;
}

const within = (path: string, folder: string): boolean => isWithin(path, folder, "linux");

export function* ancestors(path: string): Generator<string> {
  for (let at = path; at !== "/";) yield at = dirname(at);
}

/** The nearest folder above `path` that passes `test`. There may be thousands of paths, so it makes no garbage. */
export function nearestAbove(path: string, test: (folder: string) => boolean): string | undefined {
  for (let at = path; at.length > 1;) {
    if (test(at = at.slice(0, Math.max(1, at.lastIndexOf("/"))))) return at;
  }
}

class Layers {
  readonly paths = new Map<string, Access>();

  accessTo(path: string): Access | undefined {
    const { paths } = this;
    return paths.get(path) ?? paths.get(nearestAbove(path, (folder) => paths.has(folder)) ?? "");
  }

  isHidden(path: string): boolean {
    return this.accessTo(path)?.startsWith("hidden") ?? false;
  }

  /** Also mounts the folders above it, or a command could rename one and put its own file at this path. */
  guard(path: string, access: Access): void {
    for (const folder of ancestors(path)) {
      if (this.accessTo(folder) === "write") this.paths.set(folder, "write");
    }
    this.paths.set(path, access);
  }

  ordered(): Map<string, Access> {
    const isCovered = (path: string) =>
      nearestAbove(path, (folder) => this.paths.get(folder) === "hidden-folder") !== undefined;
    return new Map(
      [...this.paths].filter(([path]) => !isCovered(path)).sort(([a], [b]) => a.length - b.length),
    );
  }
}

/**
 * Most start-up files do not exist yet, and what does not exist cannot be made read-only. So a home that is
 * written as a whole stays read-only at its top and in its dot folders.
 */
function ordinaryFolders(home: string): string[] {
  return [...Deno.readDirSync(home)]
    .filter(({ name, isSymlink }) =>
      !isSymlink && !name.startsWith(".") && name !== "Library" && name !== "bin"
    )
    .map(({ name }) => join(home, name));
}

export function viewFor(needs: Needs, surroundings: Surroundings): View {
  const { paths, marks, places, sources, frozen, isDeniedByName } = surroundings;
  const { roots, readonly, home } = paths.rules;
  const working = needs.mode === "work";
  const layers = new Layers();
  for (const [path, access] of places) layers.paths.set(path, access);

  const open = (folder: string) => {
    const isFrozen = readonly.some((each) => within(folder, each)) ||
      (paths.runsLater(folder) && !isInGitFolder(folder));
    // A mount inside another would make a rename between them fail, and the folder impossible to remove.
    if (isFrozen || layers.isHidden(folder) || layers.accessTo(folder) === "write") return;
    layers.paths.set(folder, "write");
    for (const root of roots) if (root !== folder && within(root, folder)) open(root);
  };
  for (const folder of needs.writes.toSorted((a, b) => a.length - b.length)) {
    if (folder !== home) open(folder);
    if (!within(home, folder)) continue;
    layers.guard(home, "read");
    for (const inner of ordinaryFolders(home)) if (!layers.paths.has(inner)) open(inner);
  }
  for (const folder of readonly) {
    if (layers.paths.has(folder) && !layers.isHidden(folder)) layers.guard(folder, "read");
  }
  for (const path of frozen) if (layers.accessTo(path) === "write") layers.guard(path, "read");

  const repositories = new Set(marks.flatMap(({ kind, path }) => kind === "repository" ? dirname(path) : []));
  const isOwnEnv = (path: string) =>
    needs.secrets && isProjectSecret(basename(path)) &&
    needs.projects.some((project) =>
      within(path, project) &&
      !ancestors(path).some((folder) => repositories.has(folder) && !within(project, folder))
    );
  const tracked = new Set(needs.tracked);
  for (const mark of marks.toSorted((a, b) => a.path.length - b.path.length)) {
    const { path, isFolder, kind } = mark;
    if (kind === "objects" && !working && needs.roams && paths.rootOf(path) !== undefined) {
      // The git folder holds every file that was ever committed.
      if (!needs.gitFolders.some((folder) => within(folder, dirname(path)))) layers.paths.set(path, "empty");
    }
    if (!isHiding(kind) || paths.rootOf(path) === undefined) continue;
    if ((tracked.has(path) || (kind === "secret" && isOwnEnv(path))) && !layers.isHidden(path)) continue;
    const access = isFolder ? "hidden-folder" : "hidden-file";
    // What is denied by its name stays so wherever it is moved, and a pin would get in the way of `git mv`.
    if (isDeniedByName(mark)) layers.paths.set(path, access);
    else layers.guard(path, access);
  }
  return { paths: layers.ordered(), sources, network: needs.network };
}
