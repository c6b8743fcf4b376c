/** Applies a `GitRefs` action. It goes by the refs' values, so it does not matter whether git has packed them since. */
import { Buffer } from "node:buffer";
import { dirname, join } from "node:path";
import { chunksOf } from "../../files/read/regular_file.ts";
import { packedRefsIn, withoutPackedRefs } from "../../git/refs.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import type { JobContext } from "../../workers/job.ts";
import type { GitRefs } from "../file_action.ts";
import { type ActionHandler, type Attempt, scratchBeside } from "./attempt.ts";
import { assertStillReal, changedMeanwhile, createFile, isEmptyFolder, removeEntry } from "./disk.ts";

function textAt(path: string, context: JobContext): string | undefined {
  return lstatIfExists(path)?.isFile ? Buffer.concat([...chunksOf(path, context)]).toString() : undefined;
}

/** Gives the value of any ref in a git folder, or null. */
export function refReader(gitFolder: string, context: JobContext): (name: string) => string | null {
  const packed = packedRefsIn(textAt(join(gitFolder, "packed-refs"), context) ?? "");
  return (name) => textAt(join(gitFolder, name), context)?.trim() ?? packed.get(name) ?? null;
}

/** Sets each ref that still has its old value. */
function update({ action, token }: Attempt<GitRefs>, context: JobContext): void {
  const gitFolder = dirname(action.path);
  const { draft } = scratchBeside(action.path, token);
  const put = (path: string, text: string) => {
    assertStillReal(path, context);
    Deno.mkdirSync(dirname(path), { recursive: true });
    removeEntry(draft);
    createFile(draft, [Buffer.from(text)], { sync: false });
    if (lstatIfExists(path)?.isDirectory) removeEmptyFolders(path);
    Deno.renameSync(draft, path);
  };
  const valueOf = refReader(gitFolder, context);
  const due = action.refs.filter(([name, old]) => valueOf(name) === old);
  const deleted = new Set(due.flatMap(([name, , value]) => value === null ? [name] : []));
  const packedPath = join(gitFolder, "packed-refs");
  const packed = textAt(packedPath, context) ?? "";
  const rest = withoutPackedRefs(packed, deleted);
  // The packed line goes first, or removing the file would bring its older value back.
  if (rest !== packed && /^[^#]/m.test(rest)) put(packedPath, rest);
  else if (rest !== packed) removeEntry(packedPath);
  for (const name of deleted) {
    assertStillReal(join(gitFolder, name), context);
    if (lstatIfExists(join(gitFolder, name))?.isFile) Deno.removeSync(join(gitFolder, name));
    for (let folder = dirname(name); folder.split("/").length > 2; folder = dirname(folder)) {
      const path = join(gitFolder, folder);
      if (lstatIfExists(path)?.isDirectory && isEmptyFolder(path)) Deno.removeSync(path);
    }
  }
  for (const [name, , value] of due) if (value !== null) put(join(gitFolder, name), `${value}\n`);
}

function removeEmptyFolders(path: string): void {
  for (const { name, isDirectory } of Deno.readDirSync(path)) {
    if (isDirectory) removeEmptyFolders(join(path, name));
  }
  Deno.removeSync(path);
}

export const gitRefs: ActionHandler<GitRefs> = {
  prepare({ action, token }, context) {
    assertStillReal(action.path, context);
    const valueOf = refReader(dirname(action.path), context);
    const [moved] = action.refs.find(([name, old]) => valueOf(name) !== old) ?? [];
    if (moved !== undefined) throw changedMeanwhile(join(dirname(action.path), moved));
    return { action, token, method: "direct" };
  },

  commit(attempt, context) {
    update(attempt, context);
    return attempt.action;
  },

  /** One that has set some refs is completed. */
  settle(attempt, context) {
    const { action, token, method } = attempt;
    removeEntry(scratchBeside(action.path, token).draft);
    const valueOf = refReader(dirname(action.path), context);
    if (method === undefined || action.refs.every(([name, old]) => valueOf(name) === old)) return undefined;
    update(attempt, context);
    return action;
  },
};
