/** How paths are spelled on each OS. Nothing here touches the disk. */
import { type PlatformPath, posix, win32 } from "node:path";
import { fileURLToPath } from "node:url";
import { Failure } from "./failure.ts";
import type { Host, Os } from "./host.ts";

const MAX_PATH_LENGTH = 32_767;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\..*)?$/i;

export function pathsOf(os: Os): PlatformPath {
  return os === "windows" ? win32 : posix;
}

export function expandHome(path: string, host: Pick<Host, "home">): string {
  return /^~($|[\\/])/.test(path) ? host.home + path.slice(1) : path;
}

/** Whether `path` is `folder` or lies under it. Both must be absolute and normalised. */
export function isWithin(path: string, folder: string, os: Os): boolean {
  const [inner, outer] = os === "windows" ? [path.toLowerCase(), folder.toLowerCase()] : [path, folder];
  if (!inner.startsWith(outer)) return false;
  const { sep } = pathsOf(os);
  return inner.length === outer.length || outer.endsWith(sep) || inner[outer.length] === sep;
}

/** Turns a path as someone typed it (`~`, a file URL, either slash on Windows) into an absolute one. */
export function absolutePath(typed: string, host: Pick<Host, "os" | "home">, base?: string): string {
  if (typed === "") throw new Failure("input", "The path is empty. Give an absolute path.");
  if (typed.includes("\0")) throw new Failure("input", "The path contains a NUL character.");
  if (typed.length > MAX_PATH_LENGTH) throw new Failure("input", "The path is too long.");
  const windows = host.os === "windows";
  const paths = pathsOf(host.os);
  let path = /^file:\/\//i.test(typed) ? fromFileUrl(typed, windows) : expandHome(typed, host);
  if (windows) path = withoutVerbatimPrefix(path.replaceAll("/", "\\"));
  if (!(windows ? /^([a-z]:\\|\\\\)/i.test(path) : path.startsWith("/"))) {
    const foreign = /^[a-z]:/i.test(path) || path.startsWith("\\");
    if (base === undefined || foreign) {
      throw new Failure("input", `${typed} is not an absolute path on this system. Give the full path.`);
    }
    path = paths.join(base, path);
  }
  path = paths.resolve(path);
  if (windows) refuseWindowsAliases(path);
  return path;
}

export function withoutVerbatimPrefix(path: string): string {
  return path.replace(/^\\\\\?\\UNC\\/i, "\\\\").replace(/^\\\\\?\\(?=[a-z]:)/i, "");
}

function fromFileUrl(url: string, windows: boolean): string {
  try {
    return fileURLToPath(url, { windows });
  } catch {
    throw new Failure("input", `${url} is not a file URL for this system. Give a plain path.`);
  }
}

/** Windows reads these spellings as another file or a device, which would slip past a deny pattern. */
function refuseWindowsAliases(path: string): void {
  if (/^\\\\[.?]\\/.test(path)) throw new Failure("input", `${path} is a device path, not a file.`);
  for (const name of path.slice(win32.parse(path).root.length).split("\\")) {
    if (name.includes(":")) throw new Failure("input", `${path} names an alternate data stream.`);
    if (/[. ]$/.test(name)) {
      throw new Failure("input", `"${name}" ends in a dot or space, which Windows drops.`);
    }
    if (WINDOWS_DEVICE.test(name)) throw new Failure("input", `"${name}" is a device name on Windows.`);
  }
}
