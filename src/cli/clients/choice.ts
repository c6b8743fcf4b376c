/** What `install` and `uninstall` share: choosing clients, and changing each one's file. */
import { resolve } from "node:path";
import { Argument, type Command } from "commander";
import { CLIENT_NAMES, type ClientName } from "../../platform/client_files.ts";
import { asFailure, Failure } from "../../platform/failure.ts";
import type { Host } from "../../platform/host.ts";
import { expandHome } from "../../platform/paths.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import { isPersonalBuild, NAME } from "../../platform/self.ts";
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
    resolve(expandHome(folder, host))
  );
  const missing = folders.find((folder) => !lstatIfExists(folder));
  if (missing) throw new Failure("input", `--data-dir: ${missing} does not exist.`);
  if (names.length + folders.length === 0) return ClientConfig.found(host);
  return [...names.flatMap((name) => ClientConfig.of(name, host)), ...folders.map(ClientConfig.inDataFolder)];
}

/** Prints what `change` says of each file. One that fails does not stop the others. */
export function changeEach(
  configs: readonly ClientConfig[],
  change: (config: ClientConfig) => { said: string; backup?: string },
): void {
  for (const config of configs) {
    try {
      const { said, backup } = change(config);
      console.log(`${config.client.title}: ${said} ${config.path}${backup ? `\n  Backup: ${backup}` : ""}`);
    } catch (error) {
      console.error(`${NAME}: ${config.client.title}: ${asFailure(error).message}`);
      Deno.exitCode = 1;
    }
  }
}
