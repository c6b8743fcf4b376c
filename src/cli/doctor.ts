import type { Command } from "commander";
import { asFailure, orUndefined } from "../base/failure.ts";
import { counted, visibleLine } from "../base/wording.ts";
import { currentHost } from "../platform/host.ts";
import { isPersonalBuild } from "../platform/self.ts";
import { addClientChoice, chosenClients } from "./clients/choice.ts";
import { checkClients } from "./doctor/clients.ts";
import { checkEnvironments } from "./doctor/environment.ts";
import { type Finding, note, problem } from "./doctor/finding.ts";
import { checkApproval, checkConfig, checkConfinement, checkRoots, checkShell } from "./doctor/machine.ts";
import { describeBuild, selfTest } from "./doctor/self_test.ts";
import { checkStore } from "./doctor/store.ts";
import { settingsOf, withRuntime } from "./options.ts";

function print(finding: Finding): void {
  console.log(`  ${finding.level.padEnd(8)} ${visibleLine(finding.text)}`);
  if ("fix" in finding) console.log(`           Fix: ${visibleLine(finding.fix)}`);
}

function conclude(all: readonly Finding[]): void {
  const count = (level: string) => all.filter((finding) => finding.level === level).length;
  console.log(`\n${counted(count("problem"), "problem")}, ${counted(count("warning"), "warning")}.`);
  if (count("problem") > 0) Deno.exitCode = 1;
}

async function runSelfTest(command: Command): Promise<void> {
  const all: Finding[] = [];
  console.log(describeBuild());
  for await (const finding of selfTest(orUndefined(() => settingsOf(command).config.shell))) {
    print(finding);
    all.push(finding);
  }
  conclude(all);
}

async function doctor(command: Command): Promise<void> {
  const clients = isPersonalBuild() ? undefined : chosenClients(command, currentHost());
  const all: Finding[] = [];
  const report = (title: string, findings: readonly Finding[]) => {
    console.log(title);
    findings.forEach(print);
    all.push(...findings);
  };

  try {
    const store = checkStore(settingsOf(command).locations);
    report("Store", store.findings);
    if (store.starts) {
      await withRuntime(command, async (runtime) => {
        const { settings } = runtime;
        report("Config", checkConfig(settings));
        report("Folders", checkRoots(settings));
        report("Approval", checkApproval(settings));
        report(
          "Commands",
          settings.groups.has("shell")
            ? [...await checkConfinement(runtime), ...await checkShell(runtime)]
            : [note("The shell tools are off.")],
        );
      });
    }
  } catch (error) {
    report("Config", [problem(asFailure(error).message, "Correct that, or the server will not start.")]);
  }
  const settings = orUndefined(() => settingsOf(command));
  report(
    "Clients",
    clients
      ? [...checkClients(clients), ...settings ? await checkEnvironments(clients, settings) : []]
      : [note("A personal binary cannot read their files.")],
  );
  conclude(all);
}

export function define(command: Command): void {
  addClientChoice(command).description("check the config, this machine and your MCP clients")
    .option("--self-test", "instead, try the main features in a scratch folder, and print a report")
    .action(() => command.opts().selfTest ? runSelfTest(command) : doctor(command));
}
