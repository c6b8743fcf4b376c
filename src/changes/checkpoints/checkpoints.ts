/**
 * A service: takes a checkpoint of the folders that a command can write, and records what differs afterwards
 * as a change. Each folder has one tree, whose differences go to whichever command is running in it.
 */
import { asFailure } from "../../base/failure.ts";
import { KeyedMutex } from "../../base/keyed_mutex.ts";
import { MIB } from "../../config/sections/fields.ts";
import { type Call, NotApplied } from "../../gate/call.ts";
import type { Runtime } from "../../gate/runtime.ts";
import { isWithin } from "../../platform/paths.ts";
import { broadRoot } from "../../policy/broad_roots.ts";
import { ChangeExecutor } from "../executor.ts";
import { removeEntry } from "../jobs/disk.ts";
import { commonFolder } from "../path_set.ts";
import { UnrecordedCommands } from "../unrecorded.ts";
import { leftOutIn } from "./account.ts";
import { Advance } from "./advance.ts";
import { recordInterruptedCommands } from "./interrupted.ts";
import { placeOf } from "./places.ts";
import { type Project, Recording } from "./recording.ts";
import type { RunningCommand } from "./running.ts";
import { effortOf, Scanner, type ScanOptions } from "./scanner.ts";

const MAX_IDLE_PROJECTS = 16;
/** Then the trees' memory and watches are given back. */
const IDLE_MS = 30 * 60_000;
/** With this many trees open, no more is taken in advance. */
const MAX_PROJECTS_IN_ADVANCE = 4;
const MAX_NOTED_PATHS = 100;
const GAP_REMEMBERED_MS = 2 * 60_000;

/** Real paths of folders. */
export interface Scope {
  /** Where the command works. */
  readonly projects: readonly string[];
  /** Others that it names. They are covered where they can be. */
  readonly named?: readonly string[];
  /** Others that it is able to write. They are covered if they are small. */
  readonly writable?: readonly string[];
}

export interface Coverage {
  readonly covered: readonly string[];
  /** Why one of the projects has no checkpoint, to follow "This cannot be undone: ". */
  readonly gap: string | undefined;
}

export class Checkpoints {
  readonly #executor: ChangeExecutor;
  readonly #mutex = new KeyedMutex();
  /** Least recently used first. */
  readonly #projects = new Set<Project>();
  readonly #recordings = new Set<Recording>();
  /** Those with a comparison that failed, whose file stays for another try. */
  readonly #owing = new WeakSet<Recording>();
  readonly #gaps = new Map<
    string,
    { readonly why: string; readonly until: number; readonly scanner: Scanner }
  >();
  /** The trees that were first scanned for an answer of `coverage`. */
  readonly #justScanned = new WeakMap<Coverage, readonly Project[]>();
  readonly #takenFor = new WeakMap<Call, Project>();
  readonly #advances = new Set<Advance>();
  #scanner: Scanner | undefined;
  #idleTimer: ReturnType<typeof setTimeout> | undefined;
  #addedBytes = 0;
  #closed = false;

  constructor(private readonly runtime: Runtime) {
    this.#executor = runtime.service(ChangeExecutor);
    this.#executor.recordCommands = () => this.#compareAll();
  }

  /**
   * Takes a folder's first checkpoint while no call waits for it, unless that means much copying. A command
   * elsewhere ends it. With `call`, it counts as that call's checkpoint. It never throws.
   */
  async takeInAdvance(folder: string, call?: Call): Promise<void> {
    const isWanted = () =>
      this.#projects.size < MAX_PROJECTS_IN_ADVANCE &&
      ![...this.#projects].some((each) => each.folder === folder);
    if (!isWanted()) return;
    await this.#inAdvance(new Advance(folder, call !== undefined), async (inAdvance) => {
      if (!isWanted()) return;
      const project = await this.#open(folder, { current: [], inAdvance });
      await this.#release([]);
      // One that was given up has left copies, too.
      if (!inAdvance.isNeeded) await this.#tidy();
      if (typeof project !== "object") return;
      if (call) this.#takenFor.set(call, project);
      this.#verifyLater(project);
    });
  }

  /** For the prompt. The first time, it finds out by taking the checkpoint. */
  coverage(scope: Scope, call: Call): Promise<Coverage> {
    this.#giveWay(scope);
    return this.#mutex.runAlone(async () => {
      const open = [...this.#projects];
      const { projects, gap } = await this.#cover(scope, open);
      await this.#release(projects);
      // The person may take a while to answer.
      for (const project of projects) this.#verifyLater(project);
      const coverage = { covered: projects.map(({ folder }) => folder), gap };
      this.#justScanned.set(
        coverage,
        projects.filter((project) => !open.includes(project) || project === this.#takenFor.get(call)),
      );
      this.#takenFor.delete(call);
      return coverage;
    });
  }

  /**
   * Call it just before the command starts, with the coverage from the plan that was made a moment before.
   * If it finds a gap that the person was not told of, the gate plans again.
   */
  begin(call: Call, command: string, scope: Scope, told: Coverage): Promise<Recording> {
    this.#giveWay(scope);
    return this.#mutex.runAlone(async () => {
      await recordInterruptedCommands(
        this.runtime,
        new Set([...this.#recordings].map((each) => this.#fileName(each))),
      );
      const { projects, gap } = await this.#cover(scope, this.#justScanned.get(told) ?? []);
      const recording = new Recording(command, call, {
        compare: (own) => this.#mutex.runAlone(() => this.#compare(own)),
        end: (own) => this.#mutex.runAlone(() => this.#end(own)),
      });
      const unsaved = gap !== undefined && told.gap === undefined ? gap : this.#save(recording, projects);
      if (unsaved !== undefined && told.gap === undefined) {
        throw new NotApplied("conflict", `Nothing was run: ${unsaved}.`);
      }
      for (const project of projects) {
        project.recordings.add(recording);
        recording.projects.add(project);
      }
      const { os } = this.runtime.paths.rules;
      recording.uncovered = scope.projects.filter((own) =>
        !projects.some(({ folder }) => isWithin(own, folder, os))
      );
      this.#noteUnrecorded(recording, recording.uncovered, false);
      this.#recordings.add(recording);
      return recording;
    });
  }

  async close(): Promise<void> {
    this.#giveWay({ projects: [] });
    await this.#mutex.runAlone(async () => {
      this.#closed = true;
      for (const recording of this.#recordings) await this.#end(recording);
      await this.#closeIdle();
    });
  }

  #giveWay({ projects, named = [] }: Scope): void {
    for (const advance of this.#advances) advance.giveWay([...projects, ...named]);
  }

  /** Not while a command runs, since file tools then wait for its comparisons. */
  async #inAdvance(advance: Advance, work: (advance: Advance) => Promise<unknown>): Promise<void> {
    this.#advances.add(advance);
    await this.#mutex.runAlone(async () => {
      if (!this.#closed && this.#recordings.size === 0 && !advance.signal.aborted) await work(advance);
    }).catch((error) =>
      this.runtime.log.write("WARNING", `Could not take a checkpoint in advance: ${asFailure(error).message}`)
    );
    this.#advances.delete(advance);
  }

  /** A watch is believed only once its entry has been looked at again, which for a large tree takes a while. */
  #verifyLater(project: Project): void {
    if (!project.scanner.canVerify(project)) return;
    project.scanner.watchesAdded().then(() =>
      this.#inAdvance(new Advance(project.folder), async (inAdvance) => {
        const isDue = this.#projects.has(project) && project.scanner.canVerify(project);
        if (isDue) await this.#scan(project, { inAdvance });
      })
    );
  }

  /** The trees in `current` are not scanned again. */
  async #cover({ projects, named = [], writable = [] }: Scope, current: readonly Project[]) {
    const { os } = this.runtime.paths.rules;
    const found: Project[] = [];
    let gap: string | undefined;
    // Outer folders first, so that nothing is covered twice.
    for (
      const folder of [...new Set([...projects, ...named, ...writable])].sort((a, b) => a.length - b.length)
    ) {
      if (found.some((project) => isWithin(folder, project.folder, os))) continue;
      const brief = !projects.includes(folder) && !named.includes(folder);
      const project = await this.#open(folder, { current, brief });
      if (typeof project === "object") found.push(project);
      else if (projects.includes(folder)) gap ??= `there is no checkpoint of ${folder}, because ${project}`;
    }
    return { projects: found, gap };
  }

  /** The folder's tree, or why it cannot have one. */
  async #open(
    folder: string,
    { current, brief, inAdvance }: { current: readonly Project[] } & ScanOptions,
  ): Promise<Project | string> {
    const { paths, settings, serverId } = this.runtime;
    if (broadRoot({ ...paths.rules, roots: [folder] })) return "it is a whole home or disk";
    if (!this.#scanner?.alive || this.#scanner.settings !== settings) {
      const old = this.#scanner;
      this.#scanner = new Scanner(this.runtime, { watch: true });
      for (const project of this.#projects) if (project.recordings.size === 0) await this.#drop(project);
      if (old) await this.#closeIfUnused(old);
    }
    const scanner = this.#scanner;
    const effort = effortOf({ brief, inAdvance });
    // What was too much for less than a full effort may not be for that.
    const lesser = effort === "full" ? folder : `${effort} ${folder}`;
    const known = [folder, lesser].map((key) => this.#gaps.get(key))
      .find((gap) => gap && gap.until > Date.now() && gap.scanner.settings === settings);
    const open = [...this.#projects].find((each) => each.folder === folder && each.scanner === scanner);
    if (known && (!open || this.#gaps.get(folder) === known)) return known.why;
    const name = `${serverId}.${crypto.randomUUID().slice(-12)}`;
    const project = open ?? { folder, name, scanner, recordings: new Set(), copiedBytes: 0 };
    this.#projects.delete(project);
    this.#projects.add(project);
    const why = current.includes(project) ? undefined : await this.#scan(project, { brief, inAdvance });
    if (why === undefined) return project;
    const until = Date.now() + (effort === "in advance" ? IDLE_MS : GAP_REMEMBERED_MS);
    if (!inAdvance?.signal.aborted) this.#gaps.set(open ? folder : lesser, { why, until, scanner });
    if (project.recordings.size === 0) await this.#drop(project);
    return why;
  }

  /** Records what differs, if a command is running there. Returns why a new one could not be undone. */
  async #scan(
    project: Project,
    { asking, ...options }: ScanOptions & { asking?: Recording },
  ): Promise<string | undefined> {
    const { history } = this.#executor;
    const running = [...project.recordings];
    const attended = running.filter((each) => each.attended);
    const owner = asking?.attended ? asking : attended.at(-1) ?? asking ?? running.at(-1);
    // A new change names what is left out in its title.
    let isTitled = false;
    try {
      const { gap, recorded, copiedBytes, addedBytes } = await project.scanner.scan(project, {
        ...options,
        record: owner && {
          tokenPrefix: owner.tokenPrefix,
          header(recorded) {
            const header = owner.header(recorded, project.folder, history);
            isTitled = leftOutIn(header.title) !== undefined && !history.change(header.id);
            return header;
          },
        },
      });
      project.copiedBytes = copiedBytes;
      this.#addedBytes += addedBytes;
      if (recorded && owner) {
        owner.add(recorded);
        if (!isTitled) this.#noteUnrecorded(owner, recorded.leftOut, true);
      }
      if (recorded?.actions.length && attended.length > 1) {
        for (const each of attended) each.overlapped = true;
      }
      return gap;
    } catch (error) {
      const { kind, message } = asFailure(error);
      for (const recording of running) {
        recording.failure = message;
        recording.projects.delete(project);
        this.#owing.add(recording);
      }
      await this.#drop(project);
      return kind === "limit" ? "reading it takes too long" : message.replace(/\.$/, "");
    }
  }

  #noteUnrecorded(
    { tokenPrefix, origin: { title } }: Recording,
    paths: readonly string[],
    hadCheckpoint: boolean,
  ): void {
    const named = paths.length > MAX_NOTED_PATHS ? [commonFolder(paths)] : paths;
    try {
      new UnrecordedCommands(this.runtime.store).add(
        tokenPrefix,
        named.map((path) => ({ title, path, hadCheckpoint })),
      );
    } catch (error) {
      this.runtime.log.write("WARNING", `Could not note a command in history: ${asFailure(error).message}`);
    }
  }

  /** Before and after a file tool's change, so that history has everything in the order in which it happened. */
  async #compareAll(): Promise<void> {
    if (this.#recordings.size === 0) return;
    await this.#mutex.runAlone(async () => {
      for (const project of [...this.#projects]) {
        if (project.recordings.size > 0) await this.#scan(project, {});
      }
    });
  }

  async #compare(recording: Recording): Promise<void> {
    for (const project of [...recording.projects]) await this.#scan(project, { asking: recording });
    if (this.#recordings.has(recording)) this.#noteUnrecorded(recording, recording.uncovered, false);
  }

  async #end(recording: Recording): Promise<void> {
    if (!this.#recordings.has(recording)) return;
    await this.#compare(recording);
    for (const project of recording.projects) project.recordings.delete(recording);
    const projects = [...recording.projects];
    recording.projects.clear();
    this.#recordings.delete(recording);
    try {
      if (this.#owing.has(recording)) {
        // Without their journals, the next try leaves alone the folders that are done.
        for (const project of projects) if (project.recordings.size === 0) await this.#drop(project);
      } else removeEntry(this.#filePath(recording));
      await this.#release([]);
      await this.#tidy();
      for (const project of projects) this.#verifyLater(project);
    } catch (error) {
      this.runtime.log.write("WARNING", `Could not tidy up after a command: ${asFailure(error).message}`);
    }
  }

  async #tidy(): Promise<void> {
    const isDue = this.#addedBytes > Math.min(64 * MIB, this.runtime.settings.config.history.max_bytes / 8);
    if (isDue) this.#addedBytes = 0;
    if (!this.#closed) await this.#executor.tidy({ checkpoints: isDue });
  }

  #fileName({ tokenPrefix }: Recording): string {
    return `${this.runtime.serverId}.${tokenPrefix}`;
  }

  #filePath(recording: Recording): string {
    return placeOf(this.runtime.settings.locations.history, "running", this.#fileName(recording));
  }

  /** Returns why it could not be saved. That is then a gap in each of the projects. */
  #save(recording: Recording, projects: readonly Project[]): string | undefined {
    if (projects.length === 0) return undefined;
    const command: RunningCommand = {
      ...recording.origin,
      tokenPrefix: recording.tokenPrefix,
      startedAt: Date.now(),
      position: Math.min(...projects.map(({ position = 0 }) => position)),
      trees: projects.map(({ folder, name }) => ({ folder, name })),
    };
    try {
      Deno.writeTextFileSync(this.#filePath(recording), JSON.stringify(command), { mode: 0o600 });
    } catch (error) {
      removeEntry(this.#filePath(recording));
      const why = asFailure(error, "save to history").message.replace(/\.$/, "");
      const until = Date.now() + GAP_REMEMBERED_MS;
      for (const { folder, scanner } of projects) this.#gaps.set(folder, { why, until, scanner });
      return why;
    }
  }

  /** Lets go of the trees that were used longest ago, while there are too many or they hold too much. */
  async #release(needed: readonly Project[]): Promise<void> {
    const room = this.runtime.settings.config.history.max_bytes / 2;
    for (const project of [...this.#projects]) {
      const bytes = [...this.#projects].reduce((sum, { copiedBytes }) => sum + copiedBytes, 0);
      const isSpare = this.#projects.size > MAX_IDLE_PROJECTS || bytes > room ||
        project.scanner !== this.#scanner;
      if (isSpare && project.recordings.size === 0 && !needed.includes(project)) await this.#drop(project);
    }
    clearTimeout(this.#idleTimer);
    if (this.#closed) return;
    this.#idleTimer = setTimeout(() => void this.#mutex.runAlone(() => this.#closeIdle()), IDLE_MS);
  }

  async #drop(project: Project): Promise<void> {
    this.#projects.delete(project);
    // A journal that stays is removed with the others of this server, once that has ended.
    await project.scanner.drop(project, { keepJournal: project.recordings.size > 0 });
    if (project.scanner !== this.#scanner) await this.#closeIfUnused(project.scanner);
  }

  async #closeIfUnused(scanner: Scanner): Promise<void> {
    if (![...this.#projects].some((project) => project.scanner === scanner)) await scanner.close();
  }

  async #closeIdle(): Promise<void> {
    clearTimeout(this.#idleTimer);
    if (this.#recordings.size > 0) return;
    for (const project of this.#projects) await this.#drop(project);
    await this.#scanner?.close();
    this.#scanner = undefined;
  }
}
