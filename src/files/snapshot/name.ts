import { localTime } from "../../base/local_time.ts";

/** Snapshots are named for the local time, as `.snapshot_20270102_153000.json`. */
export function snapshotName(at: Date): string {
  return `.snapshot_${localTime(at).slice(0, 19).replace(/[-:]/g, "").replace("T", "_")}.json`;
}

export function isSnapshotName(name: string): boolean {
  return /^\.snapshot_\d{8}_\d{6}\.json$/.test(name);
}
