/** A project file decides where reads, writes and history go, so one that a clone brought is not obeyed unasked. */
import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { sha256 } from "../../../base/digest.ts";
import { writeOwnFile } from "../../../base/own_files.ts";
import type { Server } from "../../../gate/server.ts";
import { repositoryRoot } from "../../../git/root.ts";
import { realPath } from "../../../platform/real_path.ts";
import { findHelper } from "../../../processes/helper_program.ts";
import { MirrorRepository } from "../history/repository.ts";
import { type Project, projectPath } from "./project.ts";

/** Whether git tracks the file that `path` leads to. Undefined if there is no git to ask. */
export async function isTracked(server: Server, path: string): Promise<boolean | undefined> {
  const real = realPath(path);
  const top = repositoryRoot(dirname(real));
  if (top === undefined) return false;
  const git = await findHelper("git", server);
  return git && new MirrorRepository(top, git.program, git.env).tracks(relative(top, real));
}

/** Changes with the file's place and with anything that it says. */
export function fingerprint({ folder, file }: Project): string {
  return sha256(JSON.stringify([realPath(folder), file]));
}

function markOf({ settings }: Server, project: Project): string {
  return join(settings.locations.data, "portal", ".confirmed", fingerprint(project));
}

export function confirm(server: Server, project: Project): void {
  writeOwnFile(markOf(server, project), "");
}

export async function needsConfirming(server: Server, project: Project): Promise<boolean> {
  if (existsSync(markOf(server, project))) return false;
  // A clone can bring a link too, and aim it at another project's file.
  const linked = realPath(project.path) !== projectPath(realPath(project.folder));
  return linked || await isTracked(server, project.path) !== false;
}
