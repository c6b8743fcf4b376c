/** Files are compared by size, then by a checksum of their start, and only then by SHA-256. */
import { createHash } from "node:crypto";
import { crc32 } from "node:zlib";
import type { CheckedName } from "../../files/walk/entry.ts";
import { extensionTest } from "../../files/walk/name_pattern.ts";
import type { Skipped } from "../../files/walk/skipped.ts";
import { type Entry, Walk } from "../../files/walk/walker.ts";
import { fill, withFile } from "../../platform/open_file.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import type { JobContext } from "../../workers/job.ts";
import { type Found, type SliceRequest, type SliceResult, WalkSlice } from "../walk_slice.ts";
import { inRange, type SizeRange } from "./size_range.ts";

const HEAD_BYTES = 2048;
/** How many files one job reads the start of: few enough that other calls do not wait long. */
const PACK_FILES = 768;

/** Files in walk order. One object for each would take longer to send than to find. */
export interface SizedFiles extends Found {
  /** One string of relative paths, separated by NULs. */
  readonly names: { split(separator: "\0"): CheckedName[] };
  /** Zero for a file that has been ruled out. */
  readonly sizes: Float64Array;
}

export interface Copies {
  readonly size: number;
  readonly sha256: string;
  /** The oldest first. */
  readonly paths: string[];
}

class ReadBuffer {
  readonly bytes = new Uint8Array(256 * 1024);
}

export function sizedFiles(
  request: SliceRequest & SizeRange & { readonly extensions?: readonly string[] },
  context: JobContext,
): SliceResult<SizedFiles> {
  const slice = new WalkSlice<SizedFiles>(request, context);
  const hasExtension = extensionTest(request.extensions);
  const names: string[] = [], sizes: number[] = [];
  for (const entry of slice.entries()) {
    const size = entry.kind === "file" && hasExtension(entry.name) && slice.facts(entry)?.size;
    if (!size || !inRange(size, request)) continue;
    names.push(entry.relative);
    sizes.push(size);
  }
  for (let start = 0; start < names.length; start += PACK_FILES) {
    slice.found.push({
      relative: "",
      names: names.slice(start, start + PACK_FILES).join("\0") as unknown as SizedFiles["names"],
      sizes: new Float64Array(sizes.slice(start, start + PACK_FILES)),
    });
  }
  return slice.result();
}

/** What `read` makes of an open file. Undefined if it cannot be read, which is noted. */
function tried<T>(
  file: Entry,
  walk: Walk,
  read: (descriptor: number) => T,
  reveals?: () => boolean,
): T | undefined {
  walk.context.checkpoint();
  try {
    return withFile(file.path, read, reveals);
  } catch (error) {
    walk.failed(file, error);
  }
}

/** A checksum of each file's size and start, or zero for one that is ruled out or cannot be read. */
export function checksums(
  { root, files: { names, sizes } }: { root: CheckedPath; files: SizedFiles },
  context: JobContext,
): { sums: Int32Array; skipped: Skipped } {
  const { bytes } = context.singleton(ReadBuffer);
  const walk = new Walk(root, context);
  const sums = new Int32Array(sizes.length);
  names.split("\0").forEach((name, i) => {
    const size = sizes[i];
    if (!size) return;
    const head = (file: number) => bytes.subarray(0, fill(file, bytes, 0, Math.min(size, HEAD_BYTES)));
    const read = tried(walk.entryAt(name), walk, head, () => false);
    if (read) sums[i] = crc32(read, size >>> 0) || 1;
  });
  return { sums, skipped: walk.skipped };
}

/** Hard links to one file count once, as deleting one of them frees nothing. */
function oldestFirst(files: readonly Entry[], walk: Walk): string[] {
  const dated = files.flatMap((file) => {
    const info = walk.stat(file);
    if (!info) return [];
    const modified = info.mtime?.getTime() ?? 0;
    const born = info.birthtime?.getTime() || modified;
    const identity = (info.nlink ?? 1) > 1 ? `${info.dev}:${info.ino}` : file.path;
    return [{ path: file.path, identity, born, age: Math.min(born, modified) }];
  }).sort((a, b) =>
    a.age - b.age || a.born - b.born || a.path.length - b.path.length || (a.path < b.path ? -1 : 1)
  );
  return [...Map.groupBy(dated, ({ identity }) => identity).values()].flatMap(([first]) => first?.path ?? []);
}

/** `groups` hold the relative paths of files that agree in size and checksum. */
export function copies(
  { root, groups }: { root: CheckedPath; groups: readonly (readonly [size: number, files: CheckedName[]])[] },
  context: JobContext,
): { found: Copies[]; skipped: Skipped } {
  const { bytes } = context.singleton(ReadBuffer);
  const digest = (descriptor: number) => {
    const hash = createHash("sha256");
    for (let length; (length = fill(descriptor, bytes)) > 0; context.checkpoint()) {
      hash.update(bytes.subarray(0, length));
    }
    return hash.digest("hex");
  };
  const walk = new Walk(root, context);
  const found = groups.flatMap(([size, names]) => {
    const byDigest = Map.groupBy(
      names.map((name) => walk.entryAt(name)),
      (file) => tried(file, walk, digest),
    );
    return [...byDigest].flatMap(([sha256, files]) =>
      sha256 === undefined || files.length < 2 ? [] : { size, sha256, paths: oldestFirst(files, walk) }
    );
  });
  return { found: found.filter(({ paths }) => paths.length > 1), skipped: walk.skipped };
}
