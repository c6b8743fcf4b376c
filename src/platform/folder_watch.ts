import { errorCode } from "../base/failure.ts";
import { OS } from "./host.ts";
import { Inotify, isWatchable } from "./inotify.ts";

/** Attributes, moves in and out, creation, deletion, and the folder's own move or deletion. */
const NAME_EVENTS = 0xfc4;
/** Watches are a budget that all of the person's programs share. */
const MAX_WATCHES = 20_000;

/** Tells at once whether any of many folders has gained or lost an entry. Without inotify it always may have. */
export class FolderWatch {
  #inotify = Inotify.open(OS);
  #newest = 0;
  #unsure = true;

  /** Adds folders to the `total` that matter. If one cannot be watched, the watch gives up for good. */
  add(folders: readonly string[], total: number): void {
    if (total > MAX_WATCHES) this.close();
    for (const folder of folders) {
      const state = this.#inotify && stateOf(folder);
      if (state === undefined || state === "gone") continue;
      const id = state === "watchable" ? this.#inotify?.add(folder, NAME_EVENTS) : undefined;
      if (id === undefined) return this.close();
      // It may have changed between being listed and being watched.
      if (id > this.#newest) [this.#newest, this.#unsure] = [id, true];
    }
  }

  /** Whether anything may have changed since the last time that this was asked. */
  takeChanged(): boolean {
    const changed = this.#inotify?.take().length !== 0 || this.#unsure;
    this.#unsure = false;
    return changed;
  }

  close(): void {
    this.#inotify?.close();
    this.#inotify = undefined;
  }
}

function stateOf(folder: string): "watchable" | "unwatchable" | "gone" {
  try {
    return isWatchable(folder) ? "watchable" : "unwatchable";
  } catch (error) {
    // A folder that has gone is an event in its parent.
    return errorCode(error) === "ENOENT" ? "gone" : "unwatchable";
  }
}
