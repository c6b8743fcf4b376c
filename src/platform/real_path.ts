/** Finds where a path really leads. It looks only at names, never at contents. */
import { basename, dirname, join, parse, resolve } from "node:path";
import { entryAt } from "../base/presence.ts";
import { asFailure, Failure, isMissing, orUndefined } from "../base/failure.ts";
import { OS } from "./host.ts";
import { withoutVerbatimPrefix } from "./paths.ts";

const MAX_LINKS = 40;

/** Taking a stack for the error is most of what it costs to find that a file is missing. */
function withoutStack<T>(work: () => T): T {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 0;
  try {
    return work();
  } finally {
    Error.stackTraceLimit = limit;
  }
}

export function lstatIfExists(path: string): Deno.FileInfo | undefined {
  try {
    return withoutStack(() => Deno.lstatSync(path));
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw asFailure(error, `look at ${path}`);
  }
}

/** Resolves every link in an absolute path, dangling ones too. The part that does not exist yet is kept. */
export function realPath(path: string): string {
  return realIfExists(path) ?? realNameByName(path);
}

function realIfExists(path: string): string | undefined {
  try {
    const real = withoutStack(() => Deno.realPathSync(path));
    return OS === "windows" ? withoutVerbatimPrefix(real) : real;
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw asFailure(error, `resolve ${path}`);
  }
}

/** One name at a time, because a ".." in a link's target applies after the links ahead of it. */
function realNameByName(path: string): string {
  /** What is left to resolve, the next name last. */
  const names: string[] = [];
  let real: string | undefined;
  // From the inside out, since a personal binary may not look at the folders above a root.
  for (let rest = path; real === undefined; rest = dirname(rest)) {
    names.push(basename(rest));
    real = dirname(rest) === rest ? rest : realIfExists(dirname(rest));
  }
  /** Nothing lies under a missing entry, and each look for one is slow. */
  let isPresent = true;
  for (let links = 0, name; (name = names.pop()) !== undefined;) {
    const entry: string = join(real, name);
    const info: Deno.FileInfo | undefined = isPresent || name === ".." ? lstatIfExists(entry) : undefined;
    isPresent = info !== undefined;
    if (!info?.isSymlink) {
      real = info && realIfExists(entry) || entry;
      continue;
    }
    if (++links > MAX_LINKS) throw new Failure("input", `The symbolic links in ${path} form a loop.`);
    const target = OS === "windows"
      ? withoutVerbatimPrefix(Deno.readLinkSync(entry))
      : Deno.readLinkSync(entry);
    const { root } = parse(target);
    if (root !== "") real = resolve(real, root);
    names.push(...target.slice(root.length).split(OS === "windows" ? /[\\/]/ : "/").reverse());
  }
  return real;
}

/** Like `realPath`, but a link at the end stands for itself, as it must for a delete or a move. */
export function realEntryPath(path: string): string {
  if (dirname(path) === path) return path;
  const entry = join(realPath(dirname(path)), basename(path));
  return lstatIfExists(entry)?.isSymlink ? entry : realPath(entry);
}

/** Whether the file system that holds an existing folder ignores letter case. */
export function ignoresCase(folder: string): boolean {
  const name = basename(folder);
  const other = name === name.toUpperCase() ? name.toLowerCase() : name.toUpperCase();
  if (other === name) return dirname(folder) !== folder && ignoresCase(dirname(folder));
  const twin = entryAt(join(dirname(folder), other));
  return twin !== undefined && twin.ino === entryAt(folder)?.ino;
}

/** Only names with spaces or non-ASCII letters have spellings that look the same. */
const MAY_HAVE_TWIN = /[^\x21-\x7e]/;

const appearance = (name: string): string => name.normalize("NFC").replace(/\p{Zs}/gu, " ");

/** Respells each missing name in a path as its sole look-alike on disk (NFC or NFD, kinds of space). */
export function withLookAlikes(path: string): string {
  if (!MAY_HAVE_TWIN.test(path) || dirname(path) === path) return path;
  try {
    if (lstatIfExists(path)) return path;
    const folder = withLookAlikes(dirname(path));
    const name = basename(path);
    const twins = [...Deno.readDirSync(folder)].filter((entry) =>
      appearance(entry.name) === appearance(name)
    );
    return join(folder, twins.length === 1 && twins[0] ? twins[0].name : name);
  } catch {
    return path;
  }
}

/** The real path, or the path as given where a build's own permissions keep us from looking. */
export function realIfVisible(path: string): string {
  return orUndefined(() => realPath(withLookAlikes(path))) ?? path;
}
