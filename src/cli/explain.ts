import type { Command } from "commander";
import { LOCAL } from "../base/principal.ts";
import { visibleLine } from "../base/wording.ts";
import { examine } from "../commands/check.ts";
import { describeConfinement } from "../commands/plan.ts";
import { offerFor } from "../commands/session_offer.ts";
import { describeFinding, type Level } from "../commands/verdicts/verdict.ts";
import { Call } from "../gate/call.ts";
import { resolve } from "node:path";
import { withRuntime } from "./options.ts";

const VERDICTS: Readonly<Record<Level, string>> = {
  "read-only": "read-only (it runs at once)",
  trusted: "trusted (it runs at once)",
  ask: "ask (you can approve it once, or for a session)",
  once: "ask (every time)",
  refuse: "refuse (it does not run)",
};

export function define(command: Command): void {
  command
    .description("say whether a command would run, ask or be refused, and why")
    .argument("<command>", "the command line, in quotes; it is not run")
    .option("--shell <name>", "read it as this shell would")
    .option(
      "--working-dir <folder>",
      "judge it in this folder (default: here if allowed, else the first allowed)",
    )
    .action((text: string, { shell, workingDir }: { shell?: string; workingDir?: string }) =>
      withRuntime(command, async (runtime) => {
        const folder = resolve(workingDir ?? ".");
        const working_dir = workingDir !== undefined || runtime.paths.rootOf(folder) ? folder : undefined;
        const call = new Call(runtime, "explain", { principal: LOCAL });
        const examined = await examine(call, { command: text, shell, working_dir });
        const { level, findings } = examined.verdict;
        const asks = level === "ask" || level === "once";
        const { session } = asks ? offerFor(examined, call.config.security.commands) : {};
        const lines = [
          `Verdict: ${VERDICTS[asks ? session ? "ask" : "once" : level]}`,
          ...findings.map((each) =>
            `  ${each.level.replace("once", session ? "ask" : "ask always").padEnd(10)} ${
              describeFinding(each)
            }`
          ),
          ...level === "refuse" ? [] : [`Folder: ${examined.folder}`, describeConfinement(examined)],
          ...session ? [`A session grant covers ${session.label}.`] : [],
        ];
        console.log(lines.map(visibleLine).join("\n"));
      })
    );
}
