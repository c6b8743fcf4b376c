/** Reads and replaces the files that run later. It is done on the main thread, since some of them are links. */
import { Buffer } from "node:buffer";
import { dirname, join } from "node:path";
import { Failure, orUndefined } from "../../base/failure.ts";
import { entryAt } from "../../base/presence.ts";
import { isUnchangedSince } from "../../platform/disk.ts";
import { fill, withFile } from "../../platform/open_file.ts";
import { realIfVisible } from "../../platform/real_path.ts";

const MAX_BYTES = 16 << 20;
/** What is kept from one command to the next. */
const [MAX_REMEMBERED, MAX_REMEMBERED_BYTES] = [10_000, 16 << 10];

export interface Version {
  /** Only an ordinary file of a usual size is read. Any `other` is told from another by its `stamp`. */
  readonly kind: "file" | "link" | "other";
  /** A file's content, or a link's target. */
  readonly bytes: Buffer;
  readonly mode: number;
  readonly stamp: string;
  readonly readAt: number;
}

const stampOf = ({ ino, size, ctime }: Deno.FileInfo): string => `${ino} ${size} ${ctime?.getTime()}`;

/** Undefined for a folder too. `known` is returned if it cannot have changed. */
export function versionAt(path: string, known?: Version, info = entryAt(path)): Version | undefined {
  if (!info || info.isDirectory) return undefined;
  const stamp = stampOf(info);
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

interface Listing {
  readonly stamp: string;
  readonly readAt: number;
  readonly paths: readonly string[];
}

/** Reads and lists again only what may have changed, since there can be hundreds of repositories to watch. */
export class VersionReader {
  readonly #versions = new Map<string, Version>();
  readonly #listings = new Map<string, Listing>();

  /** The files and links at or under `tops`. */
  read(tops: Iterable<string>, known: ReadonlyMap<string, Version>): Map<string, Version> {
    if (this.#versions.size + this.#listings.size > MAX_REMEMBERED) {
      this.#versions.clear();
      this.#listings.clear();
    }
    const found = new Map<string, Version>();
    const visit = (path: string): void => {
      const info = entryAt(path);
      if (!info) return;
      if (info.isDirectory) return this.#entriesOf(path, info).forEach(visit);
      const version = versionAt(path, this.#versions.get(path) ?? known.get(path), info);
      if (version) found.set(path, version);
      if (version && version.bytes.length <= MAX_REMEMBERED_BYTES) this.#versions.set(path, version);
      else this.#versions.delete(path);
    };
    for (const top of tops) visit(top);
    return found;
  }

  /** Other checkouts and dependencies in there are not settings. */
  #entriesOf(folder: string, info: Deno.FileInfo): readonly string[] {
    const [known, stamp, readAt] = [this.#listings.get(folder), stampOf(info), Date.now()];
    if (known?.stamp === stamp && isUnchangedSince(info, known.readAt)) return known.paths;
    makeListable(folder);
    const paths = orUndefined(() => [...Deno.readDirSync(folder)])
      ?.filter(({ name }) => name !== "node_modules" && name !== ".git" && !name.endsWith(".sample"))
      .map(({ name }) => join(folder, name));
    if (paths) this.#listings.set(folder, { stamp, readAt, paths });
    return paths ?? [];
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
