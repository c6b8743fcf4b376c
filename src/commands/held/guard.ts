/**
 * A service: while confined commands run, it takes back what they do to files that run later by themselves, and
 * holds those changes for the person. It needs no checkpoint, so it also covers what history leaves out.
 */
import { basename, dirname, join, relative } from "node:path";
import { ChangeExecutor } from "../../changes/executor.ts";
import { randomId } from "../../base/digest.ts";
import { asFailure, orUndefined } from "../../base/failure.ts";
import { KeyedMutex } from "../../base/keyed_mutex.ts";
import { writeOwnFile } from "../../base/own_files.ts";
import { entryAt } from "../../base/presence.ts";
import { visibleLine } from "../../base/wording.ts";
import type { Runtime } from "../../gate/runtime.ts";
import { Git } from "../../git/git.ts";
import { realIfVisible } from "../../platform/real_path.ts";
import { GIT_RUNS } from "../../policy/known_paths.ts";
import { Confinement } from "../confinement/confinement.ts";
import type { Mark } from "../confinement/mask_jobs.ts";
import { type Difference, isGitConfig, isUnder, judged, type Judgement, namedBy, topsIn } from "./survey.ts";
import { isSame, makeListable, putVersion, type Version, versionAt, VersionReader } from "./versions.ts";

const POLL_MS = 200;
/** A whole check is made at every fifth poll, or less often if it takes over a twentieth of the time. */
const WHOLE_EVERY_MS = 1000;
const MAX_HELD = 50;
const MAX_NAMED = 5;

export interface Held {
  readonly id: string;
  readonly principal: string;
  readonly command: string;
  readonly folders: readonly string[];
  /** `before` is what is in place, and `after` what the command wrote. */
  readonly changes: Map<string, Difference>;
}

export interface Watching {
  readonly principal: string;
  readonly command: string;
  /** What it may write. */
  readonly folders: readonly string[];
  /** Its git folders that lie outside the roots, and so have no marks. */
  readonly outside: readonly string[];
  /** It may run for hours, so it gets the files that exist read-only, and the person can go on editing them. */
  readonly pins: boolean;
  /** While a call waits for it, only existing repositories are polled: a checkout must not be disturbed halfway. */
  isAttended(): boolean;
}

export class Watch {
  /** The inode of each path that is mounted read-only for it. The mount ends when the path is replaced. */
  readonly pinned = new Map<string, number | null | undefined>();
  /** What the watched files name. */
  readonly named = new Set<string>();
  readonly repositories = new Set<string>();
  held: Held | undefined;
  readonly failures = new Set<string>();

  constructor(readonly watching: Watching) {}

  /** The lines to add to a result, for what was held since they were last asked for. */
  takeAccount(): string {
    const { held, watching: { folders } } = this;
    const lines = [...this.failures];
    this.held = undefined;
    this.failures.clear();
    if (held) {
      const names = [...held.changes.values()].map(({ path, settings = [] }) => {
        const keys = settings.slice(0, MAX_NAMED).map(({ key }) => key).join(", ");
        return visibleLine(relative(folders[0] ?? "/", path) + (keys && ` (${keys})`));
      }).sort();
      const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "";
      lines.push(
        `Not made, because it could run later by itself: the change to ${
          names.slice(0, MAX_NAMED).join(", ")
        }${more}. ` +
          `To put it to the person, call sh_apply_held with id ${held.id}.`,
      );
    }
    return lines.map((line) => `\n${line}`).join("");
  }
}

export class AutorunGuard {
  readonly held = new Map<string, Held>();
  readonly #watches = new Set<Watch>();
  /** The versions that may stay, in the folders of all the commands that are running. */
  readonly #known = new Map<string, Version>();
  /** Paths that an approved change is being made to, with all under them. */
  readonly #excused = new Set<readonly string[]>();
  readonly #reader = new VersionReader();
  readonly #mutex = new KeyedMutex();
  #gitFolders = new Set<string>();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #wholeDueAt = 0;

  constructor(private readonly runtime: Runtime) {
    runtime.service(ChangeExecutor).aroundActions = (paths, work) => this.excusing(paths, work);
  }

  begin(watching: Watching): Promise<Watch> {
    return this.#mutex.runAlone(async () => {
      const watch = new Watch(watching);
      const marks = await this.#marks([watch]);
      const tops = topsIn(marks, [...watching.folders, ...watching.outside]);
      const watched = this.#folders();
      const isNew = (path: string) => !isUnder(path, watched);
      const { home } = this.runtime.paths.rules;
      const learn = (paths: Iterable<string>) =>
        this.#reader.read(paths, this.#known).forEach((version, path) =>
          isNew(path) && this.#known.set(path, version)
        );
      learn(tops);
      const personal = [".gitconfig", ".config/git/config"].flatMap((name) => {
        const version = versionAt(join(home, name));
        return version ? namedBy(join(home, name), version, home) : [];
      });
      const named = [...this.#known].flatMap(([path, version]) => namedBy(path, version, home));
      for (const path of [...named, ...personal, ...this.runtime.settings.linkedStartUpFiles]) {
        if (isUnder(path, watching.folders) && !watching.folders.includes(path)) watch.named.add(path);
      }
      learn(watch.named);
      for (const { kind, path } of marks) if (kind === "repository") watch.repositories.add(dirname(path));
      for (const path of watching.pins ? [...tops, ...watch.named] : []) {
        const info = entryAt(path);
        if (info && !info.isSymlink && !isGitConfig(path)) watch.pinned.set(path, info.ino);
      }
      this.#watches.add(watch);
      this.#schedule();
      return watch;
    });
  }

  /** It never throws. */
  check(): Promise<void> {
    return this.#mutex.runAlone(() => this.#check(true));
  }

  end(watch: Watch): Promise<void> {
    return this.#mutex.runAlone(async () => {
      if (!this.#watches.has(watch)) return;
      await this.#check(true);
      this.#watches.delete(watch);
      const watched = this.#folders();
      for (const path of this.#known.keys()) if (!isUnder(path, watched)) this.#known.delete(path);
    });
  }

  /** For a change that the person has approved. */
  async excusing<T>(paths: readonly string[], work: () => Promise<T>): Promise<T> {
    if (this.#watches.size === 0) return await work();
    const tops = [...this.#known.keys(), ...[...this.#watches].flatMap(({ named }) => [...named])];
    const concerns = (path: string) =>
      this.runtime.paths.runsLater(path) || isUnder(path, tops) || tops.some((top) => isUnder(top, [path]));
    if (!paths.some(concerns)) return await work();
    await this.check();
    this.#excused.add(paths);
    try {
      return await work();
    } finally {
      await this.check();
      this.#excused.delete(paths);
    }
  }

  async close(): Promise<void> {
    for (const watch of this.#watches) await this.end(watch);
    clearTimeout(this.#timer);
  }

  #folders(): string[] {
    return [...this.#watches].flatMap(({ watching }) => [...watching.folders, ...watching.outside]);
  }

  #tops(marks: readonly Mark[]): string[] {
    return [...topsIn(marks, this.#folders()), ...[...this.#watches].flatMap(({ named }) => [...named])];
  }

  async #marks(watches: Iterable<Watch> = this.#watches): Promise<readonly Mark[]> {
    const outside = [...watches].flatMap(({ watching }) => watching.outside);
    const confinement = this.runtime.service(Confinement);
    let marks = await confinement.marks();
    const isOpened = ({ kind, isFolder, path }: Mark) =>
      kind === "closed" && isFolder && isUnder(path, this.#folders()) && makeListable(path);
    while (marks.filter(isOpened).length > 0) marks = await confinement.marks();
    marks = [...marks, ...outside.flatMap(gitFolderMarks)];
    this.#gitFolders = new Set(marks.flatMap(({ kind, path }) => kind === "git-folder" ? path : []));
    return marks;
  }

  #schedule(): void {
    clearTimeout(this.#timer);
    if (this.#watches.size === 0) return;
    this.#timer = setTimeout(async () => {
      const started = Date.now();
      const whole = started >= this.#wholeDueAt &&
        [...this.#watches].every(({ watching }) => !watching.isAttended());
      await this.#mutex.runAlone(() => this.#check(whole));
      if (whole) this.#wholeDueAt = started + Math.max(WHOLE_EVERY_MS, 20 * (Date.now() - started));
      this.#schedule();
    }, POLL_MS);
    Deno.unrefTimer(Number(this.#timer));
  }

  /** Short of a `whole` check, it looks at the config and hooks of the repositories that commands run in. */
  async #check(whole: boolean): Promise<void> {
    if (this.#watches.size === 0) return;
    try {
      const folders = this.#folders();
      const own = folders.flatMap((folder) => [folder, join(folder, ".git")]).filter((path) =>
        this.#gitFolders.has(path)
      );
      const tops = whole
        ? this.#tops(await this.#marks())
        : own.flatMap((path) => GIT_RUNS.map((name) => join(path, name)));
      const current = this.#reader.read(tops, this.#known);
      const differences = [...new Set([...current.keys(), ...whole ? this.#known.keys() : []])]
        .map((path) => ({
          path,
          before: this.#known.get(path),
          after: current.get(path) ?? versionAt(path),
        }));
      const context = {
        folders,
        repositories: new Set([...this.#watches].flatMap(({ repositories }) => [...repositories])),
        gitFolders: this.#gitFolders,
        known: new Map(this.#known),
        git: () => Git.find(this.runtime),
      };
      // A link that stands where a folder did goes before that folder's files come back.
      for (const difference of differences.sort((a, b) => a.path.length - b.path.length)) {
        const { path, before, after } = difference;
        // Its folder has become a link to where nothing is watched, so later changes would go unseen.
        const real = current.has(path) || !after ? path : join(realIfVisible(dirname(path)), basename(path));
        const isDiverted = real !== path && !current.has(real);
        const isFree = isSame(before, after) || this.#isPersons(path);
        const { stays, settings }: Judgement = isDiverted
          ? { stays: before }
          : isFree
          ? { stays: after }
          : await judged(difference, context);
        // git has written its config again meanwhile, and that must not be lost. A whole check does not wait.
        if (!whole && stays !== after && !isSame(versionAt(path), after)) continue;
        if (isDiverted || stays !== after) this.#hold({ path, before: stays, after, settings });
        if (stays) this.#known.set(path, stays);
        else this.#known.delete(path);
      }
      for (const { pinned } of whole ? this.#watches : []) {
        pinned.forEach((inode, path) => entryAt(path)?.ino === inode || pinned.delete(path));
      }
    } catch (error) {
      this.#failed(
        `The files that run later could not be checked: ${asFailure(error).message}`,
        this.#watches,
      );
    }
  }

  #covering(path: string): Watch[] {
    return [...this.#watches].filter(({ watching }) =>
      isUnder(path, [...watching.folders, ...watching.outside])
    );
  }

  #isPersons(path: string): boolean {
    return [...this.#excused].some((paths) => isUnder(path, paths)) ||
      // A read-only mount does not stop a write through another name of the file.
      ((entryAt(path)?.nlink ?? 1) === 1 &&
        this.#covering(path).every(({ pinned }) => isUnder(path, pinned.keys())));
  }

  #hold(change: Difference): void {
    const { path, before, after, settings } = change;
    const watches = this.#covering(path);
    const last = watches.at(-1);
    if (!last) return;
    const held: Held = last.held ?? { ...last.watching, id: randomId("held"), changes: new Map() };
    // It may have been the person's own edit, so a copy outlasts this server.
    const copy = join(this.runtime.service(Confinement).scratch.top, "held", held.id, path);
    if (after?.kind === "file") orUndefined(() => writeOwnFile(copy, after.bytes));
    try {
      putVersion(path, before);
    } catch (error) {
      const why = asFailure(error).message;
      return this.#failed(
        `${path} can run later by itself, and its change could not be taken back: ${why}`,
        watches,
      );
    }
    const earlier = held.changes.get(path)?.settings?.filter(({ key }) =>
      !settings?.some((each) => each.key === key)
    );
    held.changes.set(path, { ...change, settings: settings && [...earlier ?? [], ...settings] });
    for (const watch of watches) watch.held ??= held;
    this.held.set(held.id, held);
    for (const id of [...this.held.keys()].slice(0, -MAX_HELD)) this.held.delete(id);
    this.runtime.log.write("WARNING", `Held back a change to ${path}. What was written is in ${copy}.`);
  }

  #failed(text: string, watches: Iterable<Watch>): void {
    for (const { failures } of watches) failures.add(`${visibleLine(text)} Tell the person.`);
    this.runtime.log.write("WARNING", text);
  }
}

/** The marks that a scan would give a git folder, with those of its worktrees and submodules. */
function gitFolderMarks(folder: string): Mark[] {
  const inner = (parent: string): string[] =>
    (orUndefined(() => [...Deno.readDirSync(parent)]) ?? []).filter(({ isDirectory }) => isDirectory)
      .map(({ name }) => join(parent, name)).flatMap((path) =>
        entryAt(join(path, "HEAD")) ? path : inner(path)
      );
  return [
    { path: folder, isFolder: true, kind: "git-folder" },
    ...GIT_RUNS.map((name): Mark => ({
      path: join(folder, name),
      isFolder: name === "hooks",
      kind: "runs-later",
    })),
    ...["worktrees", "modules"].flatMap((name) => inner(join(folder, name))).flatMap(gitFolderMarks),
  ];
}
