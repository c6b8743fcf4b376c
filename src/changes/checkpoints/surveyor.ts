/** Has several workers look at the tracked files of a large repository, so that a scan need not. */
import { join } from "node:path";
import { orUndefined } from "../../base/failure.ts";
import { entryAt } from "../../base/presence.ts";
import type { Runtime } from "../../gate/runtime.ts";
import { FILTERED_FILES, mayFilter } from "../../git/attributes.ts";
import { Git } from "../../git/git.ts";
import { personalGitFolder } from "../../platform/git_folder.ts";
import { PARALLEL_JOBS } from "../../workers/pool.ts";
import type { JobOptions, ScopedWorker } from "../../workers/scoped_worker.ts";
import type { Limits } from "./jobs/checkpoint.ts";
import type { Surveyed, SurveyRequest } from "./jobs/survey.ts";
import type { TableData } from "./jobs/tracked_table.ts";
import type { Survey } from "./jobs/tree.ts";
import type { TreeName } from "./running.ts";

/** With a smaller index, reading every file is quick, and rests on nothing. */
const MIN_TRUSTED_INDEX_BYTES = 400_000;

export interface SurveyOptions extends JobOptions {
  /** Until then no call waits for it, so it leaves the pool's workers to those that do. */
  readonly needed?: Promise<void>;
}

export class Surveyor {
  /** `worker` holds the trees. */
  constructor(private readonly runtime: Runtime, private readonly worker: ScopedWorker) {}

  /** Ahead of a tree's first scan. Undefined unless it is a large repository. */
  async first(
    tree: TreeName,
    limits: Limits,
    options: SurveyOptions,
  ): Promise<{ table: TableData; survey: Survey } | undefined> {
    const { folder } = tree;
    const isLarge = entryAt(join(folder, ".git"))?.isDirectory &&
      (entryAt(join(folder, ".git", "index"))?.size ?? 0) >= MIN_TRUSTED_INDEX_BYTES;
    const git = isLarge ? await Git.find(this.runtime) : undefined;
    if (!git) return undefined;
    // Gives the pool time to start a worker and load the code.
    if (!options.needed) this.runtime.workers.run("checkpoint.ready", undefined).catch(() => {});
    const [index, hasOtherFilters] = await Promise.all([
      this.worker.run("checkpoint.readIndex", { tree, limits }, options),
      this.#hasOtherFilters(git, folder, options),
    ]);
    if (!index) return undefined;
    const { table, indexedAt } = index;
    const startedAt = Date.now();
    const fill = { indexedAt, maxFileBytes: limits.maxFileBytes };
    const holding = this.worker.run("checkpoint.holdRepository", tree, options);
    const parts = await this.#share({ table, startedAt, fill }, options, holding);
    const subfolders = new Map(parts.flatMap((part) => [...part.subfolders]));
    const hasFilters = hasOtherFilters || parts.some((part) => part.hasFilters);
    for (const number of await this.#removeConverted(git, table, hasFilters, options)) {
      subfolders.delete(number);
    }
    return { table, survey: { startedAt, subfolders } };
  }

  /** Ahead of a later scan. */
  async again(table: TableData, distrustsWatches: boolean, options: SurveyOptions): Promise<Survey> {
    const startedAt = Date.now();
    await this.#share({ table, startedAt, distrustsWatches }, options);
    return { startedAt, subfolders: new Map() };
  }

  /** Our own worker joins in once it is `free`. One that came too late to take any folder is not waited for. */
  async #share(
    request: Omit<SurveyRequest, "next">,
    options: SurveyOptions,
    free = Promise.resolve(),
  ): Promise<Surveyed[]> {
    const input = { ...request, next: new Int32Array(new SharedArrayBuffer(4)) };
    const total = request.table.folders.length;
    const parts: Surveyed[] = [];
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const take = (worker: Pick<ScopedWorker, "run">) =>
      worker.run("checkpoint.survey", input, options).then((part) => {
        parts.push(part);
        if (parts.reduce((sum, { folders }) => sum + folders, 0) === total) resolve();
      }, reject);
    const own = free.then(() => take(this.worker), reject);
    Promise.resolve(options.needed).then(() => {
      for (let i = 1; i < PARALLEL_JOBS && Atomics.load(input.next, 0) < total; i++) {
        take(this.runtime.workers);
      }
    });
    // The worker takes one job at a time, so it must be done even if another has failed.
    await Promise.allSettled([own, promise]);
    await promise;
    return parts;
  }

  /** Whether git may filter files for other reasons than a `.gitattributes` in the work tree. */
  async #hasOtherFilters(git: Git, folder: string, { signal }: JobOptions): Promise<boolean> {
    const { host } = this.runtime.settings;
    const config = await git.tryText(folder, ["config", "--list"], { sharesGroup: true, signal }).catch(() =>
      undefined
    );
    const personal = join(personalGitFolder(host), "attributes");
    const files = [personal, join(folder, ".git", "info", "attributes")];
    return config === undefined || /^core\.attributesfile/im.test(config) || files.some((path) => {
      const info = entryAt(path);
      return info && mayFilter(info.isFile ? orUndefined(() => Deno.readTextFileSync(path)) : undefined);
    });
  }

  /**
   * Returns the folders that have lost files. Where git fails, all have. Sizes are compared whatever the settings
   * are, since they may have been others when a file was added.
   */
  async #removeConverted(
    git: Git,
    table: TableData,
    hasFilters: boolean,
    options: SurveyOptions,
  ): Promise<number[]> {
    const ask = (command: readonly string[], stdin?: Uint8Array) =>
      git.tryText(table.top, command, { stdin, signal: options.signal, env: { GIT_NO_REPLACE_OBJECTS: "1" } })
        .catch(() => undefined);
    const [names, sizes = ""] = await Promise.all([
      hasFilters ? ask(["ls-files", "-z", "--", ...FILTERED_FILES]) : "",
      this.worker.run("checkpoint.trackedIds", table, options)
        .then((ids) => ask(["cat-file", "--buffer", "--batch-check=%(objectsize)"], ids)),
    ]);
    const filtered = new Set(names?.split("\0").filter(Boolean));
    const converted = { table, sizes: names === undefined ? "" : sizes, filtered };
    return await this.worker.run("checkpoint.removeConverted", converted, options);
  }
}
