/** Commands that had no checkpoint, or changed only what is left out of one. No change in history tells of them. */
import type { Store } from "../store/store.ts";

export interface Unrecorded {
  readonly title: string;
  /** What it changed, or the project that had no checkpoint. */
  readonly path: string;
  readonly hadCheckpoint: boolean;
}

export interface UnrecordedRun extends Unrecorded {
  readonly run: string;
  readonly at: number;
}

export class UnrecordedCommands {
  constructor(private readonly store: Store) {}

  /** `run` tells one run of a command from another. A path that is added again gets the later time. */
  add(run: string, entries: readonly Unrecorded[]): void {
    if (entries.length === 0) return;
    this.store.transaction(() => {
      for (const { path, title, hadCheckpoint } of entries) {
        const values = [run, path, Date.now(), title, Number(hadCheckpoint)];
        this.store.run("INSERT OR REPLACE INTO change_gaps VALUES (?, ?, ?, ?, ?)", ...values);
      }
    });
  }

  /** Newest first. */
  since(time: number): UnrecordedRun[] {
    return this.store.all<{ run: string; at: number; title: string; path: string; had_checkpoint: number }>(
      "SELECT * FROM change_gaps WHERE at >= ? ORDER BY at DESC",
      time,
    ).map(({ had_checkpoint, ...row }) => ({ ...row, hadCheckpoint: had_checkpoint === 1 }));
  }

  forgetBefore(time: number): void {
    this.store.run("DELETE FROM change_gaps WHERE at < ?", time);
  }
}
