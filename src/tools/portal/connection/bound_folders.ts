/** The folders that are bound to a portal, so that a server finds one that is not its working folder. */
import { join } from "node:path";
import type { Server } from "../../../gate/server.ts";
import { absolutePath } from "../../../platform/paths.ts";
import { isReallyWithin, savedAt } from "./project.ts";
import { StateFolder } from "./state.ts";

const FILE = ".bound.json";

const stateOf = ({ settings }: Server) => new StateFolder(join(settings.locations.data, "portal"));

const noted = (server: Server): string[] => JSON.parse(stateOf(server).read(FILE) ?? "[]");

export function noteBound(server: Server, folder: string): void {
  stateOf(server).write(FILE, JSON.stringify([...new Set([...noted(server), folder])]));
}

/** Those that this server is allowed, and that still have their project file. */
export function boundFolders(server: Server): string[] {
  return [...new Set([...server.paths.rules.roots, ...noted(server)])]
    .filter((folder) => server.paths.rootOf(folder) !== undefined && savedAt(folder) !== undefined);
}

/** What to add to "`folder` is bound", where agents will not simply use it. */
export function whoUses(server: Server, folder: string): string {
  const { config: { portal: { project } }, host } = server.settings;
  if (project !== undefined) {
    return isReallyWithin(absolutePath(project, host), folder)
      ? ""
      : ` But agents use ${project}, which portal.project in the config names.`;
  }
  const others = boundFolders(server).filter((other) => other !== folder);
  return others.length === 0 ? "" : ` Also bound: ${others.join(", ")}. ` +
    "An agent that was not started in one of these folders asks you which to use.";
}
