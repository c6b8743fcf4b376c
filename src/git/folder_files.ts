/** What the files in a git folder are for, told by their names. */
import { join } from "node:path";
import { isMissing } from "../base/failure.ts";

const slashed = (path: string): string => path.replaceAll("\\", "/");

/** Whether a path lies in a git folder and cannot make git start a program, as config and hooks can. */
export function isGitData(path: string): boolean {
  const inside = /\/\.git\/(.+)$/.exec(slashed(path))?.[1];
  if (inside === undefined) return false;
  return /^(logs|refs|objects)(\/|$)/.test(inside) ||
    !/(^|\/)(hooks(\/|$)|(config(\.worktree)?|commondir|git-rebase-todo)$)/.test(inside);
}

/** Notes that git overwrites or trims in passing. The stash's log is not one: it is the list of stashes. */
export function isGitNote(path: string): boolean {
  return /\/(FETCH_HEAD|ORIG_HEAD|COMMIT_EDITMSG|gc\.log|info\/refs|logs\/(HEAD|refs\/(?!stash$).+))$/
    .test(slashed(path));
}

/** For a name below `objects`, with a forward slash: a loose object, or a part of a pack. */
export const OBJECT_FILE = /^([0-9a-f]{2}\/[0-9a-f]{38,62}|pack\/[\w-]+\.(pack|idx|promisor|mtimes))$/;

function entriesOf(folder: string): Deno.DirEntry[] {
  try {
    return Array.from(Deno.readDirSync(folder));
  } catch (error) {
    if (isMissing(error)) return [];
    throw error;
  }
}

/** The object files in an `objects` folder, as `OBJECT_FILE` names them. */
export function objectFilesIn(objects: string): string[] {
  return entriesOf(objects).filter(({ isDirectory }) => isDirectory).flatMap(({ name: folder }) =>
    entriesOf(join(objects, folder)).filter(({ isFile }) => isFile).map(({ name }) => `${folder}/${name}`)
  ).filter((name) => OBJECT_FILE.test(name));
}
