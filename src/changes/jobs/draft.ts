/** Builds a copy of an entry under a scratch name, so that one rename can put it in place. */
import { join } from "node:path";
import { Failure } from "../../base/failure.ts";
import { chunksOf } from "../../files/read/regular_file.ts";
import type { JobContext } from "../../workers/job.ts";
import { createFile, giveMode, giveOwner, type Owner, setTime, timeOf } from "./disk.ts";
import { contentsOf, walkAlong } from "./entry_state.ts";

interface Attributes {
  readonly path: string;
  readonly mode: number | null;
  readonly time: number;
  readonly owner: Owner | undefined;
}

/** What is left to do once a worker has copied all that it can. */
export interface Draft {
  /** Deno lets no worker with scoped permissions make a link, so the main thread does. */
  readonly links: { readonly path: string; readonly target: string; readonly toFolder: boolean }[];
  /** Filling a folder changes its time, and its mode may forbid filling it, so both are set last. */
  readonly folders: Attributes[];
}

const blankDraft = (): Draft => ({ links: [], folders: [] });

function give({ path, mode, time, owner }: Attributes): void {
  const owned = owner !== undefined && giveOwner(path, owner);
  setTime(path, time);
  // Set-id bits would speak for whoever owns the copy.
  giveMode(path, owned || mode === null ? mode : mode & 0o1777);
}

/** `copying` makes a new entry without what is hidden. Otherwise the draft stands in for the original. */
export function draftOf(
  { from, to, copying }: { from: string; to: string; copying: boolean },
  context: JobContext,
): Draft {
  const draft = blankDraft();
  const copy = (source: string, path: string, info: Deno.FileInfo) => {
    const owner = copying ? undefined : { uid: info.uid, gid: info.gid };
    const attributes = { path, mode: info.mode, time: timeOf(info), owner };
    if (info.isSymlink) {
      draft.links.push({ path, target: Deno.readLinkSync(source), toFolder: leadsToFolder(source) });
    } else if (info.isDirectory) {
      Deno.mkdirSync(path, { mode: 0o700 });
      draft.folders.push(attributes);
    } else {
      createFile(path, chunksOf(source, context), { mode: 0o600, sync: !copying || path === to });
      give(attributes);
    }
  };
  const top = Deno.lstatSync(from);
  copy(from, to, top);
  if (!top.isDirectory) return draft;
  let count = 0;
  for (const { entry, info } of contentsOf(walkAlong(from, context, copying))) {
    if (info === undefined) throw new Failure("input", `${entry.path} cannot be copied to another volume.`);
    copy(entry.path, join(to, entry.relative), info);
    if (++count % 1000 === 0) context.progress(`Copied ${count} entries`);
  }
  return draft;
}

export function finishDraft({ folders }: Draft): void {
  for (const folder of folders.toReversed()) give(folder);
}

function leadsToFolder(link: string): boolean {
  try {
    return Deno.statSync(link).isDirectory;
  } catch {
    return false;
  }
}
