/** Reads and replaces the files that run later. It is done on the main thread, since some of them are links. */
import { Buffer } from "node:buffer";
import { dirname, join } from "node:path";
import { Failure, orUndefined } from "../../base/failure.ts";
import { entryAt } from "../../base/presence.ts";
import { isUnchangedSince } from "../../platform/disk.ts";
import { fill, withFile } from "../../platform/open_file.ts";
import { realIfVisible } from "../../platform/real_path.ts";

const MAX_BYTES = 16 << 20;

export interface Version {
  /** Only an ordinary file of a usual size is read. Any `other` is told from another by its `stamp`. */
  readonly kind: "file" | "link" | "other";
  /** A file's content, or a link's target. */
  readonly bytes: Buffer;
  readonly mode: number;
  readonly stamp: string;
  readonly readAt: number;
}

/** Undefined for a folder too. `known` is returned if it cannot have changed. */
export function versionAt(path: string, known?: Version): Version | undefined {
  const info = entryAt(path);
  if (!info || info.isDirectory) return undefined;
  const stamp = `${info.ino} ${info.size} ${info.ctime?.getTime()}`;
  if (known?.stamp === stamp && isUnchangedSince(info, known.readAt)) return known;
  const facts = { mode: (info.mode ?? 0) & 0o777, stamp, readAt: Date.now() };
  const bytes = orUndefined(() => {
    if (info.isSymlink) return Buffer.from(Deno.readLinkSync(path));
    if (!info.isFile || info.size > MAX_BYTES) return undefined;
    const buffer = Buffer.alloc(info.size);
    return buffer.subarray(0, withFile(path, (descriptor) => fill(descriptor, buffer)));
  });
  return {
    ...facts,
    kind: !bytes ? "other" : info.isSymlink ? "link" : "file",
    bytes: bytes ?? Buffer.from(stamp),
  };
}

export function isSame(a: Version | undefined, b: Version | undefined): boolean {
  return a && b ? a.kind === b.kind && a.mode === b.mode && a.bytes.equals(b.bytes) : a === b;
}

/** The files and links at or under `path`. Other checkouts and dependencies in there are not settings. */
export function* leavesOf(path: string): Generator<string> {
  const info = entryAt(path);
  if (!info?.isDirectory) return info && (yield path);
  makeListable(path);
  for (const { name } of orUndefined(() => [...Deno.readDirSync(path)]) ?? []) {
    if (name !== "node_modules" && name !== ".git" && !name.endsWith(".sample")) {
      yield* leavesOf(join(path, name));
    }
  }
}

/** A folder that can be entered but not listed would hide what is in it from us, and not from git or an editor. */
export function makeListable(folder: string): boolean {
  const { mode, isDirectory } = entryAt(folder) ?? {};
  if (!isDirectory || ((mode ?? 0) & 0o500) !== 0o100) return false;
  return orUndefined(() => Deno.chmodSync(folder, (mode ?? 0) | 0o400) ?? true) ?? false;
}

/** Puts `version` at `path`, or removes what is there. It follows no link on the way. */
export function putVersion(path: string, version: Version | undefined): void {
  const folder = dirname(path);
  for (let at = folder; realIfVisible(folder) !== folder; at = dirname(at)) {
    if (at === "/" || !version) throw new Failure("conflict", `${folder} is now a link`);
    // The link stands where the file's folder was.
    if (entryAt(at)?.isSymlink && realIfVisible(dirname(at)) === dirname(at)) Deno.removeSync(at);
  }
  if (version) Deno.mkdirSync(folder, { recursive: true });
  const mode = entryAt(folder)?.mode ?? 0o700;
  const isLocked = (mode & 0o300) !== 0o300;
  if (isLocked) Deno.chmodSync(folder, mode | 0o300);
  try {
    const present = entryAt(path);
    // What could not be read is not kept anywhere else, so it only loses its name.
    if (present && (present.isDirectory ? version : versionAt(path)?.kind === "other")) {
      Deno.renameSync(path, join(folder, `held-${crypto.randomUUID().slice(0, 8)}.sample`));
    } else if (present && !present.isDirectory && !version) Deno.removeSync(path);
    if (!version || version.kind === "other") return;
    const draft = join(folder, `.draft-${crypto.randomUUID()}`);
    if (version.kind === "link") Deno.symlinkSync(version.bytes.toString(), draft);
    else {
      using file = Deno.openSync(draft, { write: true, createNew: true, mode: 0o600 });
      for (let at = 0; at < version.bytes.length;) at += file.writeSync(version.bytes.subarray(at));
      Deno.chmodSync(draft, version.mode);
    }
    Deno.renameSync(draft, path);
  } finally {
    if (isLocked) Deno.chmodSync(folder, mode);
  }
}
