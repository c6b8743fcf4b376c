/** What a confined command sees of the file system, in terms that every mechanism can enforce. */
import { posix } from "node:path";
import { Failure } from "../../base/failure.ts";
import { isWithin } from "../../platform/paths.ts";
import { isClosed } from "../../policy/closed.ts";
import { isProjectSecret } from "../../policy/known_paths.ts";
import type { PathPolicy } from "../../policy/paths.ts";
import type { Mark } from "./mask_jobs.ts";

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
  /** Where those repositories and their submodules keep their data. That of any other is read-only. */
  readonly gitFolders: readonly string[];
  /** Denied files that git tracks. Masked by themselves, they would look changed. In a masked folder they do not. */
  readonly tracked: readonly string[];
  /** It may read files that its arguments do not name. */
  readonly roams: boolean;
  /** It is only git changing the work tree, which would be left half changed if tracked files were read-only. */
  readonly checksOut: boolean;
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

  /** Also mounts the folders above it, or a command could rename one and put its own file at this path. */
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
    const isOpen = access === "read" && roots.includes(path) && !isFrozen;
    layers.paths.set(path, isOpen && needs.writes.some((folder) => within(path, folder)) ? "write" : access);
    for (const folder of isOpen ? needs.writes : []) {
      const isGitFolder = needs.gitFolders.some((own) => within(own, folder));
      if (within(folder, path) && (isGitFolder || !paths.runsLater(folder))) {
        layers.paths.set(folder, "write");
      }
    }
  }
  const freeze = (path: string, access: Access = "read") => {
    if (layers.accessTo(path) === "write") layers.guard(path, access);
  };
  for (const folder of readonly) {
    if (layers.paths.has(folder) && !layers.isHidden(folder)) layers.guard(folder, "read");
  }

  const holding = (wanted: Mark["kind"], name = "") =>
    new Set(
      marks.filter(({ kind, path }) => kind === wanted && path.endsWith(name)).map(({ path }) =>
        dirname(path)
      ),
    );
  const [repositories, withHooks] = [holding("repository"), holding("runs-later", "/hooks")];
  const isOwnEnv = (path: string) =>
    needs.secrets && isProjectSecret(basename(path)) &&
    needs.projects.includes(ancestors(path).find((folder) => repositories.has(folder)) ?? dirname(path));
  const tracked = new Set(needs.tracked);
  const protect = (path: string) => {
    const isCheckedOut = needs.checksOut && !path.includes("/.git/") &&
      needs.projects.some((project) => within(path, project));
    if (!isCheckedOut) freeze(path);
  };

  for (const { path, isFolder, kind } of marks.toSorted((a, b) => a.path.length - b.path.length)) {
    if (paths.rootOf(path) === undefined || kind === "dependencies") continue;
    if (kind === "runs-later") protect(path);
    else if (kind === "repository") {
      if (!isFolder || !needs.gitFolders.some((folder) => within(folder, path))) freeze(path);
      else if (!withHooks.has(path)) freeze(`${path}/hooks`, "empty");
    } else if (kind === "objects") {
      // The git folder holds every file that was ever committed.
      const inUse = needs.gitFolders.some((folder) => within(folder, dirname(path)));
      if (!working && needs.roams && !inUse) layers.paths.set(path, "empty");
    } else if (!layers.isHidden(path) && (tracked.has(path) || (kind === "secret" && isOwnEnv(path)))) {
      if (paths.runsLater(path)) protect(path);
    } else {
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
  return { paths: layers.ordered(), network: needs.network };
}
