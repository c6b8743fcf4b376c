/** Reads a file a piece at a time, for an upload that must send the version that was approved. */
import { Failure } from "../../base/failure.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import { RegularFile } from "../read/regular_file.ts";

export interface Source {
  readonly path: CheckedPath;
  readonly size: number;
  readonly mode: number | null;
  /** Differs once the file is changed or replaced. */
  readonly version: string;
}

export function describe({ path }: { path: CheckedPath }): Source {
  using file = new RegularFile(path);
  const { ino, size, mode, mtime, ctime } = file.info;
  return { path, size, mode, version: [ino, size, mtime?.getTime(), ctime?.getTime()].join(":") };
}

export function piece({ source, start, end }: { source: Source; start: number; end: number }): Uint8Array {
  using file = new RegularFile(source.path);
  const bytes = file.slice(start, end);
  if (bytes.length > 0 && describe(source).version === source.version) return bytes;
  throw new Failure("conflict", `${source.path} changed during the upload, which was abandoned.`);
}
