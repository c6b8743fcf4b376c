/** Reads a file a piece at a time, for an upload that must send the version that was approved. */
import { attempting, Failure } from "../../../platform/failure.ts";
import type { CheckedPath } from "../../../policy/paths.ts";

export interface Source {
  readonly path: CheckedPath;
  readonly size: number;
  readonly mode: number | null;
  /** Differs once the file is changed or replaced. */
  readonly version: string;
}

const versionOf = ({ ino, size, mtime, ctime }: Deno.FileInfo): string =>
  [ino, size, mtime?.getTime(), ctime?.getTime()].join(":");

export function describe({ path }: { path: CheckedPath }): Source {
  return attempting(`read ${path}`, () => {
    const info = Deno.lstatSync(path);
    if (!info.isFile) {
      throw new Failure("input", `${path} is not a regular file. Zip a folder with fs_compress.`);
    }
    Deno.openSync(path).close();
    return { path, size: info.size, mode: info.mode, version: versionOf(info) };
  });
}

export function piece(
  { source, start, length }: { source: Source; start: number; length: number },
): Uint8Array {
  return attempting(`read ${source.path}`, () => {
    using file = Deno.openSync(source.path);
    const bytes = new Uint8Array(length);
    file.seekSync(start, Deno.SeekMode.Start);
    const read = file.readSync(bytes);
    if (read === null || versionOf(file.statSync()) !== source.version) {
      throw new Failure("conflict", `${source.path} changed during the upload, which was abandoned.`);
    }
    return bytes.subarray(0, read);
  });
}
