import { dirname, join } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline/promises";
import type { Command } from "commander";
import { asFailure, Failure } from "../base/failure.ts";
import { writeOwnFile } from "../base/own_files.ts";
import { editConfig } from "../config/edit.ts";
import { configJsonSchema } from "../config/json_schema.ts";
import { locate, readConfigText } from "../config/load.ts";
import { usualProjectFolders } from "../config/path_rules.ts";
import { isRepositoryRoot } from "../git/root.ts";
import { currentHost, type Host } from "../platform/host.ts";
import { isWithin } from "../platform/paths.ts";
import { realIfVisible } from "../platform/real_path.ts";
import { folderForConfig } from "./folders.ts";
import { overridesOf } from "./options.ts";
import { atTerminal } from "./terminal.ts";

const SCHEMA_FILE = "config.schema.json";

/** The usual project folders, and the current one if it is a repository. Never the home, or more. */
function proposals(host: Host): string[] {
  const usual = usualProjectFolders(host);
  const here = realIfVisible(Deno.cwd());
  const isNew = !usual.some((folder) => isWithin(here, folder, host.os));
  const fits = isNew && isRepositoryRoot(here) && !isWithin(realIfVisible(host.home), here, host.os);
  return fits ? [...usual, here] : usual;
}

async function askForFolders(proposed: readonly string[], host: Host): Promise<string[]> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const ask = async (question: string) =>
    (await terminal.question(question).catch(() => {
      throw new Failure("cancelled", "Stopped; nothing was written.");
    })).trim();
  const chosen: string[] = [];
  try {
    console.error("The agent can read the folders that you allow, and change them with your approval.");
    for (const folder of proposed) {
      if (/^(y|yes|)$/i.test(await ask(`Allow ${folder}? [Y/n] `))) chosen.push(folder);
    }
    for (let typed; (typed = await ask("Another folder (Enter to finish): "));) {
      try {
        // File managers put quotes around a path that is copied or dragged.
        chosen.push(folderForConfig(typed.replace(/^(["'])(.*)\1$/, "$2"), host));
      } catch (error) {
        console.error(asFailure(error).message);
      }
    }
    return chosen;
  } finally {
    terminal.close();
  }
}

async function chooseFolders(typed: readonly string[], yes: boolean, host: Host): Promise<string[]> {
  if (typed.length > 0) return [...typed];
  const proposed = proposals(host);
  if (yes) return proposed;
  if (atTerminal()) return await askForFolders(proposed, host);
  const offer = proposed.length > 0 ? `, or add --yes to allow ${proposed.join(", ")}` : "";
  throw new Failure("input", `There is no terminal to ask at. Name the folders to allow${offer}.`);
}

async function init(typed: readonly string[], yes: boolean, command: Command): Promise<void> {
  const host = currentHost();
  const { configFile } = locate(overridesOf(command), host);
  if (readConfigText(configFile)?.trim()) {
    throw new Failure(
      "conflict",
      `${configFile} exists already. Change it with \`personal-mcp config add root FOLDER\`.`,
    );
  }
  const chosen = await chooseFolders(typed, yes, host);
  const folders = [...new Set(chosen.map((folder) => folderForConfig(folder, host)))];
  if (folders.length === 0) {
    throw new Failure(
      "input",
      "No folder was chosen, so nothing was written. Run `personal-mcp init FOLDER`.",
    );
  }
  editConfig(configFile, { set: ["$schema"], value: `./${SCHEMA_FILE}` }, {
    set: ["security", "paths_allow"],
    value: folders,
  });
  writeOwnFile(join(dirname(configFile), SCHEMA_FILE), configJsonSchema());
  console.log(
    `Wrote ${configFile}, which allows:\n${
      folders.map((folder) => `  ${folder}\n`).join("")
    }Next: personal-mcp install`,
  );
}

export function define(command: Command): void {
  command.description("choose the folders to allow, and write the config")
    .argument("[folders...]", "left out: project folders are proposed")
    .option("-y, --yes", "accept the proposed folders")
    .action((folders: string[], { yes = false }) => init(folders, yes, command));
}
