/** How paths are spelled on each OS. Nothing here touches the disk. */
import { posix, win32 } from "node:path";
import { Failure } from "../base/failure.ts";
import type { Host, Os } from "./host.ts";

const MAX_PATH_LENGTH = 32_767;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\..*)?$/i;
/** A drive or a share. `C:a`, `\a` and `\\a` all depend on the current folder. */
const WINDOWS_ROOT = /^([a-z]:\\|\\\\[^\\]+\\+[^\\])/i;

export function pathsOf(os: Os): typeof posix {
  return os === "windows" ? win32 : posix;
}

/** For an absolute path. Only Windows has such a form. */
export function isNetworkPath(path: string): boolean {
  return path.startsWith("\\\\");
}

export function expandHome(path: string, host: Pick<Host, "home">): string {
  return /^~($|[\\/])/.test(path) ? host.home + path.slice(1) : path;
}

/** Whether `path` is `folder` or lies under it. Both must be absolute and normalised. */
export function isWithin(path: string, folder: string, os: Os): boolean {
  if (
    !path.startsWith(folder) && !(os === "windows" && sameOnWindows(path.slice(0, folder.length), folder))
  ) {
    return false;
  }
  const { sep } = pathsOf(os);
  return path.length === folder.length || folder.endsWith(sep) || path[folder.length] === sep;
}

/** Both ways, because either alone equates names that NTFS keeps apart, such as k and the Kelvin sign. */
function sameOnWindows(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase() && one.toUpperCase() === other.toUpperCase();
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
  if (!(windows ? WINDOWS_ROOT.test(path) : path.startsWith("/"))) {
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

/** Deno's `fileURLToPath` ignores its `windows` option. */
function fromFileUrl(url: string, windows: boolean): string {
  try {
    const { hostname, pathname } = new URL(url);
    const path = decodeURIComponent(pathname);
    if (!/%(2f|00)/i.test(pathname)) {
      if (hostname === "") return windows ? path.replace(/^\/(?=[a-z]:)/i, "") : path;
      if (windows) return `//${hostname}${path}`;
    }
  } catch {
    // Malformed, which is refused below with the rest.
  }
  throw new Failure("input", `${url} is not a file URL for this system. Give a plain path.`);
}

/** Windows reads these spellings as another file or a device, which would slip past a deny pattern. */
function refuseWindowsAliases(path: string): void {
  if (/^\\\\[.?]\\/.test(path)) throw new Failure("input", `${path} is a device path, not a file.`);
  for (const name of path.slice(2).split("\\")) {
    if (name.includes(":")) throw new Failure("input", `${path} names an alternate data stream.`);
    if (/[<>"|?*]/.test(name)) {
      throw new Failure("input", `"${name}" has one of < > " | ? *, which no name on Windows can have.`);
    }
    if (/[. ]$/.test(name)) {
      throw new Failure("input", `"${name}" ends in a dot or space, which Windows drops.`);
    }
    if (WINDOWS_DEVICE.test(name)) throw new Failure("input", `"${name}" is a device name on Windows.`);
  }
}
