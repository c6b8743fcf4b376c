/** A project file decides where reads, writes and history go, so one that a clone brought is not obeyed unasked. */
import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { findHelper } from "../../../gate/helper_program.ts";
import type { Runtime } from "../../../gate/runtime.ts";
import { sha256 } from "../../../platform/digest.ts";
import { writeOwnFile } from "../../../platform/own_files.ts";
import { realPath } from "../../../platform/real_path.ts";
import { Repository } from "../history/repository.ts";
import { type Project, projectPath } from "./project.ts";

function workTreeOf(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : workTreeOf(dirname(folder));
}

/** Whether git tracks the file that `path` leads to. Undefined if there is no git to ask. */
export async function isTracked(runtime: Runtime, path: string): Promise<boolean | undefined> {
  const real = realPath(path);
  const top = workTreeOf(dirname(real));
  if (top === undefined) return false;
  const git = await findHelper("git", runtime);
  return git && new Repository(top, git.program, git.env).tracks(relative(top, real));
}

/** Changes with the file's place and with anything that it says. */
export function fingerprint({ folder, file }: Project): string {
  return sha256(JSON.stringify([realPath(folder), file]));
}

function markOf({ settings }: Runtime, project: Project): string {
  return join(settings.locations.data, "portal", ".confirmed", fingerprint(project));
}

export function confirm(runtime: Runtime, project: Project): void {
  writeOwnFile(markOf(runtime, project), "");
}

export async function needsConfirming(runtime: Runtime, project: Project): Promise<boolean> {
  if (existsSync(markOf(runtime, project))) return false;
  // A clone can bring a link too, and aim it at another project's file.
  const linked = realPath(project.path) !== projectPath(realPath(project.folder));
  return linked || await isTracked(runtime, project.path) !== false;
}
