/** Snapshots are named for the local time, as `.snapshot_20270102_153000.json`. */
export function snapshotName(at: Date): string {
  const local = new Date(at.getTime() - at.getTimezoneOffset() * 60_000).toISOString();
  return `.snapshot_${local.slice(0, 19).replace(/[-:]/g, "").replace("T", "_")}.json`;
}

export function isSnapshotName(name: string): boolean {
  return /^\.snapshot_\d{8}_\d{6}\.json$/.test(name);
}
