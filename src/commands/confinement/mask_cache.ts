import { KeyedMutex } from "../../base/keyed_mutex.ts";
import { FolderWatch } from "../../platform/folder_watch.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import type { WorkerPool } from "../../workers/pool.ts";
import type { Listing, Mark } from "./mask_jobs.ts";

/** Mounting a disk causes no event, so even a quiet watch is not believed for longer than this. */
const TRUST_MS = 60_000;

/** The marks under some folders, kept up to date without listing them all again for each command. */
export class MaskCache {
  readonly #watch = new FolderWatch();
  #listings = new Map<string, Listing>();
  #marks: readonly Mark[] = [];
  #checked = { tops: "", at: 0 };
  readonly #mutex = new KeyedMutex();

  constructor(private readonly workers: WorkerPool, private readonly intoDependencies: boolean) {}

  /** True as of this call: a file that was created before it is among them. */
  marks(tops: readonly string[]): Promise<readonly Mark[]> {
    return this.#mutex.runAlone(() => this.#refresh(tops));
  }

  close(): void {
    this.#watch.close();
  }

  async #refresh(tops: readonly string[]): Promise<readonly Mark[]> {
    const now = { tops: tops.map((top) => `${top} ${lstatIfExists(top)?.ino}`).join("\0"), at: Date.now() };
    const quiet = !this.#watch.takeChanged() && now.tops === this.#checked.tops;
    if (quiet && now.at - this.#checked.at < TRUST_MS) return this.#marks;
    // Should the job fail, the events that were just taken must not be forgotten.
    this.#checked = { tops: "", at: 0 };
    const known = new Map(this.#listings.values().map(({ path, stamp }) => [path, stamp]));
    const { intoDependencies } = this;
    const changed = await this.workers.run("masks.scan", { tops, known, intoDependencies });
    for (const listing of changed) this.#listings.set(listing.path, listing);

    const reachable = new Map(tops.map((top) => [top, this.#listings.get(top)]));
    for (const listing of reachable.values()) {
      listing?.folders.forEach((folder) => reachable.set(folder, this.#listings.get(folder)));
    }
    this.#listings = new Map(reachable.values().flatMap((each) => each ? [[each.path, each] as const] : []));
    this.#watch.add(changed.map(({ path }) => path).filter((path) => reachable.has(path)), reachable.size);
    this.#marks = [...this.#listings.values()].flatMap((listing) => listing.marks);
    this.#checked = now;
    return this.#marks;
  }
}
