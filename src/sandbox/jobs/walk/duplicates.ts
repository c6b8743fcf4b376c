/** Files are compared by size, then by a checksum of their start, and only then by SHA-256. */
import { createHash } from "node:crypto";
import { crc32 } from "node:zlib";
import type { JobContext } from "../../job.ts";
import { extensionTest } from "./name_pattern.ts";
import { fill, withFile } from "./open_file.ts";
import { type Found, Share, type ShareRequest, type ShareResult } from "./share.ts";
import { inRange, type SizeRange } from "./size_range.ts";
import { mergeSkipped, type Skipped } from "./skipped.ts";
import { type Entry, Walk } from "./walker.ts";

const HEAD_BYTES = 2048;

/** All the files of one share, packed: one object for each would take longer to send than to find. */
export interface SizedFiles extends Found {
  /** Relative paths, each followed by a NUL. */
  readonly names: string;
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
  request: ShareRequest & SizeRange & { readonly extensions?: readonly string[] },
  context: JobContext,
): ShareResult<SizedFiles> {
  const share = new Share<SizedFiles>(request, context);
  const hasExtension = extensionTest(request.extensions);
  let names = "";
  const sizes: number[] = [];
  for (const entry of share.entries()) {
    const size = entry.kind === "file" && hasExtension(entry.name) && share.facts(entry)?.size;
    if (!size || !inRange(size, request)) continue;
    names += `${entry.relative}\0`;
    sizes.push(size);
  }
  share.found.push({ relative: "", names, sizes: Float64Array.from(sizes) });
  return share.result();
}

/** The groups of two or more files that agree in `key`, which reads from the open file. */
function alike<Key>(
  files: Iterable<Entry>,
  walk: Walk,
  key: (descriptor: number) => Key,
  reveals?: () => boolean,
): [Key, Entry[]][] {
  const groups = new Map<Key, Entry[]>();
  for (const file of files) {
    walk.context.checkpoint();
    try {
      const value = withFile(file.path, key, reveals);
      groups.get(value)?.push(file) ?? groups.set(value, [file]);
    } catch (error) {
      walk.failed(file, error);
    }
  }
  return [...groups].filter(([, group]) => group.length > 1);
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

/** `groups` hold the relative paths of files of one size. */
export function copies(
  { root, groups }: { root: string; groups: readonly (readonly [size: number, files: string[]])[] },
  context: JobContext,
): { found: Copies[]; skipped: Skipped } {
  const { bytes } = context.kept(ReadBuffer);
  const digest = (descriptor: number) => {
    const hash = createHash("sha256");
    for (let length; (length = fill(descriptor, bytes)) > 0; context.checkpoint()) {
      hash.update(bytes.subarray(0, length));
    }
    return hash.digest("hex");
  };
  const skipped: Skipped[] = [];
  const found = groups.flatMap(([size, only]) => {
    const walk = new Walk(root, context, { only });
    skipped.push(walk.skipped);
    const head = (file: number) => crc32(bytes.subarray(0, fill(file, bytes, 0, Math.min(size, HEAD_BYTES))));
    return alike(walk, walk, head, () => false).flatMap(([, files]) => alike(files, walk, digest))
      .map(([sha256, files]) => ({ size, sha256, paths: oldestFirst(files, walk) }));
  });
  return { found: found.filter(({ paths }) => paths.length > 1), skipped: mergeSkipped(skipped) };
}
