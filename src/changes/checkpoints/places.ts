/**
 * Where checkpoints lie, in the history folder. All servers share a project's contents and git objects.
 *
 *     checkpoints/lock                       shared by scans, and taken alone to remove things
 *     checkpoints/size                       the bytes in use when they were last counted
 *     checkpoints/running/SERVER.ID          a command whose changes are still to be recorded
 *     checkpoints/projects/KEY/contents/ID   a file's bytes, under the id that git would give them
 *     checkpoints/projects/KEY/git/NAME      a hard link to one of git's object files
 *     checkpoints/projects/KEY/trees/SERVER.ID   what one server last saw there
 */
import { join } from "node:path";
import { sha256 } from "../../base/digest.ts";
import { orUndefined } from "../../base/failure.ts";
import { entryAt } from "../../base/presence.ts";

export const placeOf = (history: string, ...names: string[]): string =>
  join(history, "checkpoints", ...names);

export const projectPlace = (history: string, folder: string): string =>
  placeOf(history, "projects", sha256(folder).slice(0, 24));

/** They are made whenever they are needed, since a person may delete them to free space. */
export function makeHistoryFolders(history: string, ...more: string[]): void {
  for (const folder of [join(history, "kept"), join(history, "staging"), ...more]) {
    // Not `isPresent`, which would load node:fs at every start.
    if (!entryAt(folder)) Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
  }
}

export const namesIn = (folder: string): string[] =>
  orUndefined(() => Array.from(Deno.readDirSync(folder), ({ name }) => name)) ?? [];

export const serverOf = (name: string): string => name.split(".", 1)[0] ?? "";

export function checkpointBytes(history: string): number {
  return Number(orUndefined(() => Deno.readTextFileSync(placeOf(history, "size")))) || 0;
}
