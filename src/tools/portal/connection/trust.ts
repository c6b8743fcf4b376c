/** A project file decides where reads, writes and history go, so one that came with a clone needs approval first. */
import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { sha256 } from "../../../base/digest.ts";
import { writeOwnFile } from "../../../base/own_files.ts";
import type { Server } from "../../../gate/server.ts";
import { Git } from "../../../git/git.ts";
import { repositoryRoot } from "../../../git/root.ts";
import { realPath } from "../../../platform/real_path.ts";
import { type Project, projectPath } from "./project.ts";

/** Whether git tracks the file that `path` leads to. Undefined if git is not installed. */
export async function isTracked(server: Server, path: string): Promise<boolean | undefined> {
  const real = realPath(path);
  const top = repositoryRoot(dirname(real));
  if (top === undefined) return false;
  // Ignores letter case, since the file system may.
  const command = ["--no-literal-pathspecs", "ls-files", "--", `:(literal,icase)${relative(top, real)}`];
  const git = await Git.find(server);
  return git && await git.text(top, command) !== "";
}

/** A hash of the project file's location and content. */
export function fingerprint({ folder, file }: Project): string {
  return sha256(JSON.stringify([realPath(folder), file]));
}

function markerFile({ settings }: Server, project: Project): string {
  return join(settings.locations.data, "portal", ".confirmed", fingerprint(project));
}

export function confirm(server: Server, project: Project): void {
  writeOwnFile(markerFile(server, project), "");
}

export async function needsConfirming(server: Server, project: Project): Promise<boolean> {
  if (existsSync(markerFile(server, project))) return false;
  // A clone can also contain a link to another project's file.
  const linked = realPath(project.path) !== projectPath(realPath(project.folder));
  return linked || await isTracked(server, project.path) !== false;
}
