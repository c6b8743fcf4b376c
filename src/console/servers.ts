/** The running servers, with the settings that their command lines give them. */
import { orUndefined } from "../base/failure.ts";
import { loadSettings, locate } from "../config/load.ts";
import type { Overrides, Settings } from "../config/settings.ts";
import type { Runtime } from "../gate/runtime.ts";
import { runningServers, type ServerRecord } from "../store/servers.ts";
import type { ServerView } from "./protocol.ts";

export interface RunningServer extends ServerRecord {
  /** Missing if its config cannot be read now. */
  readonly settings: Settings | undefined;
  /** It follows the config that the console edits. */
  readonly sharesConfig: boolean;
}

export function serversOf({ store, settings: { host, locations } }: Runtime): RunningServer[] {
  return runningServers(store).filter(({ transport }) => transport !== "cli").map((server) => ({
    ...server,
    settings: orUndefined(() => loadSettings(server.overrides, host)),
    sharesConfig: locate(server.overrides, host).configFile === locations.configFile,
  }));
}

export function commandLineOf({ folders = [], readOnly, tools, disableTools }: Overrides): string {
  return [
    ...folders.map((folder) => `--folder ${folder}`),
    readOnly && "--read-only",
    tools && `--tools ${tools}`,
    disableTools && `--disable-tools ${disableTools}`,
  ].filter(Boolean).join(" ");
}

export function serverView({ pid, transport, overrides, settings, sharesConfig }: RunningServer): ServerView {
  return {
    name: `Process ${pid}, on ${transport}`,
    commandLine: commandLineOf(overrides),
    otherConfig: sharesConfig ? undefined : overrides.config ?? "the usual config",
    folders: (sharesConfig ? overrides.folders : settings?.pathRules.roots) ?? [],
    groups: [...settings?.groups ?? []].map(([group, part]) => part === "core" ? `${group} (core)` : group),
  };
}
