/**
 * Deno cannot spell a name that is not UTF-8, so `find` lists what lies at and under such names. In their paths,
 * each byte above 127 is a lone surrogate, as in Python's "surrogateescape".
 */
import { Buffer, isUtf8 } from "node:buffer";
import { isClosed } from "../../policy/closed.ts";
import type { PathPolicy } from "../../policy/paths.ts";
import { runToEnd } from "../../processes/child.ts";
import type { Mark } from "./mask_jobs.ts";

const MAX_BYTES = 64 << 20;
const LIST =
  'for p in "$0"/*[!\\ -~]* "$0"/.*[!\\ -~]*; do [ ! -e "$p" ] || find "$p" -printf "%y%p\\0" || exit; done';

export function bytesOfPath(path: string): Buffer {
  if (path.isWellFormed()) return Buffer.from(path);
  return Buffer.concat(
    path.split(/(\p{Surrogate})/u).map((part) =>
      part.isWellFormed() ? Buffer.from(part) : Buffer.of(part.charCodeAt(0) & 0xff)
    ),
  );
}

/** What to hide in a folder with such names. If that cannot be found out, it is the whole folder. */
export async function marksAmongOddNames(folder: string, paths: PathPolicy): Promise<Mark[]> {
  const env = { LC_ALL: "C", PATH: "/usr/bin:/bin" };
  const launch = { program: "/bin/sh", args: ["-c", LIST, folder], env, cwd: "/" };
  const { code, stdout } = await runToEnd(launch, { timeoutMs: 10_000, maxBytes: MAX_BYTES });
  if (code !== 0 || stdout.bytes > MAX_BYTES) return [{ path: folder, isFolder: true, kind: "closed" }];
  return stdout.raw().toString("latin1").split("\0").flatMap((line): Mark[] => {
    const [type = "", bytes] = [line[0], Buffer.from(line.slice(1), "latin1")];
    if (isUtf8(bytes) || type === "l") return [];
    if ("fd".includes(type) && !isClosed(paths, bytes.toString(), type === "d")) return [];
    const inside = line.slice(1 + Buffer.byteLength(folder))
      .replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(0xdc00 + byte.charCodeAt(0)));
    return [{ path: folder + inside, isFolder: type === "d", kind: "closed" }];
  });
}
