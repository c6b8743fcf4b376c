/** Which files in some folders run later by themselves, and which changes to them need no approval. */
import { basename, dirname, join, relative, resolve } from "node:path";
import { entryAt } from "../../base/presence.ts";
import type { Git } from "../../git/git.ts";
import { isWithin } from "../../platform/paths.ts";
import { realIfVisible } from "../../platform/real_path.ts";
import { isInGitFolder } from "../../policy/known_paths.ts";
import type { Mark } from "../confinement/mask_jobs.ts";
import { configOf, isHarmless, type Setting, settingsIn } from "./git_config.ts";
import { isSame, type Version } from "./versions.ts";

export const isUnder = (path: string, folders: Iterable<string>): boolean =>
  Iterator.from(folders).some((folder) => isWithin(path, folder, "linux"));

export const isGitConfig = (path: string): boolean => /\/config(\.worktree)?$/i.test(path);
const isPointer = (path: string): boolean => /\/(\.git|commondir)$/i.test(path);

/** The files and folders to watch in `folders`. */
export function topsIn(marks: readonly Mark[], folders: readonly string[]): string[] {
  return marks.filter(({ kind, isFolder, path }) =>
    (kind === "runs-later" || (kind === "repository" && !isFolder)) && isUnder(path, folders)
  ).map(({ path }) => path);
}

/** What runs because one of these files names it: a link's target, a folder of hooks, more config. */
export function namedBy(path: string, { kind, bytes }: Version, home: string): string[] {
  if (kind === "link") return isPointer(path) ? [] : [realIfVisible(path)];
  if (!isGitConfig(path) && basename(path) !== ".gitconfig") return [];
  const settings = bytes.toString().matchAll(/^\s*(hookspath|path|fsmonitor)\s*=\s*"?([^"\r\n]+)/gim);
  return Array.from(settings, ([, key = "", value = ""]) => {
    const from = key.toLowerCase() === "path" ? dirname(path) : dirname(dirname(path));
    return realIfVisible(resolve(from, value.trim().replace(/^~(?=\/)/, home)));
  });
}

/** The folder that a file has its effect on: the one above `.git`, `.vscode` or `.envrc`. */
function ownerOf(path: string, folders: readonly string[]): string {
  const top = folders.filter((folder) => isUnder(path, [folder])).sort((a, b) => b.length - a.length)[0] ??
    "/";
  const names = relative(top, path).split("/");
  const dotted = names.findLastIndex((name, i) =>
    name.startsWith(".") && (i < names.length - 1 || !isInGitFolder(dirname(path))) &&
    !names[i - 1]?.startsWith(".")
  );
  return join(top, ...names.slice(0, dotted));
}

export interface Difference {
  readonly path: string;
  readonly before: Version | undefined;
  readonly after: Version | undefined;
  /** For git config, the part of `after` that may not stay. */
  readonly settings?: readonly Setting[];
}

export interface Context {
  /** What the commands may write. */
  readonly folders: readonly string[];
  /** The repositories that were there when they began. */
  readonly repositories: ReadonlySet<string>;
  readonly gitFolders: ReadonlySet<string>;
  readonly known: ReadonlyMap<string, Version>;
  git(): Promise<Git | undefined>;
}

export interface Judgement {
  /** What may stay of a change. It is `after` itself if all of it may. */
  readonly stays: Version | undefined;
  readonly settings?: readonly Setting[];
}

export async function judged(
  difference: Difference,
  context: Context,
): Promise<Judgement> {
  const { path, before, after } = difference;
  const { folders, gitFolders, repositories, known } = context;
  const owner = ownerOf(path, folders);
  if (!after) {
    const hooksOf = /^(.*)\/hooks\//.exec(path)?.[1];
    const isGone = isInGitFolder(path) || isPointer(path)
      ? hooksOf === undefined || !gitFolders.has(hooksOf)
      : entryAt(owner)?.isDirectory !== true;
    return { stays: isGone ? undefined : before };
  }
  if (isPointer(path)) {
    const text = after.bytes.toString().replace(/[\r\n]+$/, "");
    const named = after.kind === "file" && basename(path) !== "commondir"
      ? text.replace(/^gitdir: /, "")
      : text;
    return { stays: gitFolders.has(linkFreePath(dirname(path), named) ?? "") ? after : before };
  }
  // A project that was moved or copied, or a new worktree, runs nothing that the old one did not.
  const ending = path.slice(owner.length);
  const isCopy = !before && after.kind === "file" && !folders.includes(owner) && !repositories.has(owner) &&
    known.entries().some(([other, version]) => other.endsWith(ending) && isSame(version, after));
  if (isCopy) return { stays: after };
  if (!isGitConfig(path) || after.kind !== "file" || (before && before.kind !== "file")) {
    return { stays: before };
  }
  if (!isInGitFolder(path) && !gitFolders.has(dirname(path))) return { stays: before };

  const git = await context.git();
  const [old, fresh] = await Promise.all(
    [before, after].map((version) => version ? git && settingsIn(version.bytes, git) : []),
  );
  if (!old || !fresh) return { stays: before };
  const spelled = (settings: readonly Setting[]) => JSON.stringify(settings);
  const isOwn = (value: string) => {
    const target = linkFreePath(dirname(path), value);
    return target !== undefined && isUnder(target, folders) && !isInGitFolder(target);
  };
  const valuesOf = (settings: readonly Setting[], key: string) =>
    spelled(settings.filter((each) => each.key === key));
  const keys = new Set(
    fresh.filter((setting) =>
      !isHarmless(setting, isOwn) && valuesOf(old, setting.key) !== valuesOf(fresh, setting.key)
    )
      .map(({ key }) => key),
  );
  if (keys.size === 0) return { stays: after };
  const others = (settings: readonly Setting[]) => settings.filter(({ key }) => !keys.has(key));
  const kept = [...others(fresh), ...old.filter(({ key }) => keys.has(key))];
  const isAllHeld = before && spelled(others(fresh)) === spelled(others(old));
  return {
    stays: isAllHeld ? before : { ...after, bytes: configOf(kept), stamp: "" },
    settings: fresh.filter(({ key }) => keys.has(key)),
  };
}

/** Where `named` leads from `folder`, unless there is a link on the way, which could be turned elsewhere later. */
function linkFreePath(folder: string, named: string): string | undefined {
  let path = named.startsWith("/") ? "/" : folder;
  for (const name of named.split("/")) {
    // A folder that is left again through ".." could become a link too.
    if (name === ".." && !isUnder(folder, [path])) return undefined;
    path = join(path, name);
    if (entryAt(path)?.isSymlink) return undefined;
  }
  return named.startsWith("~") ? undefined : path;
}
