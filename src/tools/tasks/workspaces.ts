/** The folders in which tasks may work: `tasks.workspaces`, or else all that the file tools may. */
import type { Server } from "../../gate/server.ts";
import { absolutePath, isWithin } from "../../platform/paths.ts";
import { realIfVisible } from "../../platform/real_path.ts";

export function workspacesOf({ settings: { config, host }, paths }: Server): readonly string[] {
  return config.tasks.workspaces?.map((folder) => realIfVisible(absolutePath(folder, host, host.home))) ??
    paths.rules.roots;
}

export function defaultWorkspace(server: Server): string | undefined {
  return server.settings.config.tasks.default_workspace ?? workspacesOf(server)[0];
}

/** Why `tasks.workspaces` keeps tasks out of a folder, given by its real path. */
export function outsideWorkspaces(server: Server, folder: string): string | undefined {
  const { config, host } = server.settings;
  if (config.tasks.workspaces === undefined) return undefined;
  const allowed = workspacesOf(server);
  return allowed.some((workspace) => isWithin(folder, workspace, host.os))
    ? undefined
    : `${folder} is outside tasks.workspaces (${allowed.join(", ") || "none"}).`;
}
