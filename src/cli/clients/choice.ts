/** What `install` and `uninstall` share: choosing clients, and changing each one's file. */
import { Argument, type Command } from "commander";
import { asFailure, Failure } from "../../base/failure.ts";
import { visibleLine } from "../../base/wording.ts";
import { CLIENT_NAMES, type ClientName } from "../../platform/client_files.ts";
import type { Host } from "../../platform/host.ts";
import { isPersonalBuild, NAME } from "../../platform/self.ts";
import { existingFolder } from "../folders.ts";
import { ClientConfig } from "./client_config.ts";

export function addClientChoice(command: Command): Command {
  return command
    .addArgument(
      new Argument("[clients...]", "left out: every client found on this machine").choices(CLIENT_NAMES),
    )
    .option(
      "--data-dir <folder>",
      "the data folder of another Claude Desktop (its --user-data-dir); can be repeated",
      (folder: string, earlier: string[] = []) => [...earlier, folder],
    );
}

export function chosenClients(command: Command, host: Host): ClientConfig[] {
  if (isPersonalBuild()) {
    throw new Failure(
      "refused",
      "A personal binary cannot reach your clients' files. `install --print` prints its entry.",
    );
  }
  const names = command.args as ClientName[];
  const folders = (command.opts<{ dataDir?: string[] }>().dataDir ?? []).map((folder) =>
    existingFolder(folder, host)
  );
  if (names.length + folders.length === 0) return ClientConfig.found(host);
  return [...names.flatMap((name) => ClientConfig.of(name, host)), ...folders.map(ClientConfig.inDataFolder)];
}

/** Prints what `change` says of each file. One that fails does not stop the others. */
export function changeEach(
  configs: readonly ClientConfig[],
  change: (config: ClientConfig) => { said: string; backup?: string; notes?: string[] },
): void {
  for (const config of configs) {
    try {
      const { said, backup, notes = [] } = change(config);
      const lines = [
        `${config.client.title}: ${said} ${config.path}`,
        ...backup ? [`Backup: ${backup}`] : [],
        ...notes,
      ];
      console.log(lines.map(visibleLine).join("\n  "));
    } catch (error) {
      console.error(`${NAME}: ${config.client.title}: ${asFailure(error).message}`);
      Deno.exitCode = 1;
    }
  }
}
