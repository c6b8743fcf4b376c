import { KeyedMutex } from "../../base/keyed_mutex.ts";
import { MIB } from "../../config/sections/fields.ts";
import type { Settings } from "../../config/settings.ts";
import { FileWatches } from "../../platform/file_watches.ts";
import { MappedFiles } from "../../platform/mapped_files.ts";
import type { PathPolicy } from "../../policy/paths.ts";
import type { JobInput, JobName, JobOutput } from "../../workers/job.ts";
import type { JobOptions, ScopedWorker } from "../../workers/scoped_worker.ts";
import type { BuildProgress, IndexScope } from "./build.ts";

/** The worker that holds an index, and the file watches that keep it current. They start and end together. */
export class LiveIndex {
  #watches: Promise<FileWatches | undefined> | undefined;
  #maps: MappedFiles | undefined;
  readonly #mutex = new KeyedMutex();

  constructor(
    readonly worker: ScopedWorker,
    readonly settings: Settings,
    private readonly paths: PathPolicy,
  ) {}

  /** Runs a job once the index has heard of every change made before this call. */
  run<N extends JobName>(job: N, input: JobInput<N>, options: JobOptions): Promise<JobOutput<N>> {
    return this.#exclusively(async () => {
      // The maps are looked at while the worker searches, since there is seldom a new one.
      const working = this.worker.run(job, input, options);
      const inodes = job === "search.scan" ? this.#maps?.takeNew() : undefined;
      if (!inodes?.length) return working;
      await working.catch(() => {});
      await this.worker.run("index.mapped", inodes);
      return this.worker.run(job, input, options);
    });
  }

  /** Builds in short steps, between which searches run. Resolves to whether the memory budget has run out. */
  async build(scope: IndexScope): Promise<boolean> {
    const { host, config: { search } } = this.settings;
    if (search.watch_files) this.#watches ??= FileWatches.open(host.os);
    if (scope.level === "contents") {
      await this.#exclusively(async () => {
        if (this.worker.alive) this.#maps ??= MappedFiles.open(host.os);
        await this.worker.run("index.mapped", this.#maps?.takeNew() ?? []);
      });
    }
    const isAllowed = (folder: string) => this.paths.rootOf(folder) !== undefined;
    const begin = { ...scope, budgetBytes: search.index_max_mb * MIB };
    let progress: BuildProgress | undefined;
    while (!progress?.done) {
      const last = progress;
      // Watches are set and sent under one lock, so none is reported before the worker knows of it.
      progress = await this.#exclusively((watches) =>
        this.worker.run("index.build", {
          begin: last ? undefined : begin,
          watches: watches?.add(last?.toWatch ?? [], isAllowed) ?? [],
        })
      );
    }
    return progress.full;
  }

  async close(): Promise<void> {
    this.worker.end();
    await this.#mutex.runAlone(async () => {
      this.#maps?.close();
      this.#maps = undefined;
      await (await this.#watches)?.close();
    });
  }

  #exclusively<T>(work: (watches: FileWatches | undefined) => Promise<T>): Promise<T> {
    return this.#mutex.runAlone(async () => {
      const watches = this.worker.alive ? await this.#watches : undefined;
      const fired = watches?.fired() ?? [];
      if (fired.length > 0) await this.worker.run("index.changed", fired);
      return work(watches);
    });
  }
}
