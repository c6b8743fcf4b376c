/** Reads the output of `git status --porcelain=v2 --branch -z`, as git-status(1) defines it. */

export interface Status {
  /** Undefined when HEAD is detached. */
  branch?: string;
  /** Undefined before the first commit. */
  commit?: string;
  upstream?: string;
  /** Undefined with no upstream, or with one that no longer exists. */
  distance?: { readonly ahead: number; readonly behind: number };
  /** Changed, staged, conflicting and untracked entries. */
  uncommitted: number;
  conflicts: number;
  /** Untracked and ignored folders, where other repositories can be nested. */
  readonly untrackedFolders: string[];
}

export function parseStatus(output: string): Status {
  const status: Status = { uncommitted: 0, conflicts: 0, untrackedFolders: [] };
  const records = output.split("\0").values();
  for (const record of records) {
    const kind = record.charAt(0);
    if (kind === "#") readHeader(record, status);
    if (/[12u?]/.test(kind)) status.uncommitted++;
    if (kind === "u") status.conflicts++;
    if (/[?!]/.test(kind) && record.endsWith("/")) status.untrackedFolders.push(record.slice(2, -1));
    // A rename is followed by the old name, which could be read as a record.
    if (kind === "2") records.next();
  }
  return status;
}

function readHeader(record: string, status: Status): void {
  const [, name, value = "", second = ""] = record.split(" ");
  if (name === "branch.oid" && value !== "(initial)") status.commit = value;
  if (name === "branch.head" && value !== "(detached)") status.branch = value;
  if (name === "branch.upstream") status.upstream = value;
  if (name === "branch.ab") {
    status.distance = { ahead: Number(value.slice(1)), behind: Number(second.slice(1)) };
  }
}
