/** Builds a copy of an entry under a scratch name, so that one rename can put it in place. */
import { join } from "node:path";
import { Failure, orUndefined } from "../../base/failure.ts";
import { chunksOf } from "../../files/read/regular_file.ts";
import type { JobContext } from "../../workers/job.ts";
import { createFile, type Owner, setMode, setOwner, setTime, timeOf, tryLink } from "./disk.ts";
import { contentsOf, walkContents } from "./entry_state.ts";

interface Attributes {
  readonly path: string;
  readonly mode: number | null;
  readonly time: number;
  readonly owner: Owner | undefined;
}

/** The work that remains after a worker has copied the files. */
export interface Draft {
  /** Deno lets no worker with scoped permissions make a link, so the main thread does. */
  readonly links: { readonly path: string; readonly target: string; readonly toFolder: boolean }[];
  /** Filling a folder changes its time, and its mode may forbid filling it, so both are set last. */
  readonly folders: Attributes[];
  /** Each original and its copy, whose extended attributes the main thread carries over. */
  readonly copies: [string, string][];
}

function setAttributes({ path, mode, time, owner }: Attributes): void {
  const owned = owner !== undefined && setOwner(path, owner);
  setTime(path, time);
  // Under another owner, setuid and setgid bits would grant that owner's rights.
  setMode(path, owned || mode === null ? mode : mode & 0o1777);
}

/** With `copying`, hidden entries are left out. Otherwise the draft is an exact copy, for a move. */
export function draftOf(
  { from, to, copying, bulk }: { from: string; to: string; copying: boolean; bulk?: boolean },
  context: JobContext,
): Draft {
  const draft: Draft = { links: [], folders: [], copies: [] };
  const linked = new Map<string, string>();
  const copy = (source: string, path: string, info: Deno.FileInfo) => {
    const owner = copying ? undefined : { uid: info.uid, gid: info.gid };
    const attributes = { path, mode: info.mode, time: timeOf(info), owner };
    if (info.isSymlink) {
      const toFolder = orUndefined(() => Deno.statSync(source).isDirectory) ?? false;
      draft.links.push({ path, target: Deno.readLinkSync(source), toFolder });
    } else if (info.isDirectory) {
      Deno.mkdirSync(path, { mode: 0o700 });
      draft.folders.push(attributes);
      if (!copying) draft.copies.push([source, path]);
    } else {
      // Hard links stay links, or the folder might no longer fit where it came from.
      const isLinked = !copying && (info.nlink ?? 1) > 1 && info.ino;
      const first = isLinked ? linked.getOrInsertComputed(`${info.dev} ${info.ino}`, () => path) : path;
      if (first !== path && tryLink(first, path)) return;
      if (!copying) draft.copies.push([source, path]);
      createFile(path, chunksOf(source, context), { mode: 0o600, sync: !copying || (path === to && !bulk) });
      setAttributes(attributes);
    }
  };
  const top = Deno.lstatSync(from);
  copy(from, to, top);
  if (!top.isDirectory) return draft;
  let count = 0;
  for (const { entry, info } of contentsOf(walkContents(from, context, copying))) {
    if (info === undefined) throw new Failure("input", `${entry.path} cannot be copied to another volume.`);
    copy(entry.path, join(to, entry.relative), info);
    if (++count % 1000 === 0) context.progress(`Copied ${count} entries`);
  }
  return draft;
}

export function finishDraft({ folders }: Draft): void {
  for (const folder of folders.toReversed()) setAttributes(folder);
}
