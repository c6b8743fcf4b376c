/** Tries the server and its dialog in the environment that each client will give it, which is not this one. */
import { isDeepStrictEqual } from "node:util";
import { orUndefined } from "../../base/failure.ts";
import type { Settings } from "../../config/settings.ts";
import { canShowDialog, dialogOpens } from "../../platform/dialog.ts";
import { type Environment, outputOf } from "../../platform/programs.ts";
import { NAME, selfLaunch } from "../../platform/self.ts";
import type { ClientConfig } from "../clients/client_config.ts";
import { commandLineOf, optionsIn } from "../clients/entry.ts";
import { asksTwice } from "../clients/pre_approval.ts";
import { environmentOf, neededVariables } from "../clients/variables.ts";
import { type Finding, note, ok, problem, warning } from "./finding.ts";

const START_MS = 30_000;

async function checkClient(config: ClientConfig, settings: Settings, env: Environment): Promise<Finding[]> {
  const { host, config: { approval } } = settings;
  const { title, stripping } = config.client;
  // A file that does not parse has been reported already.
  const entry = orUndefined(() => config.servers()[NAME]);
  const options = entry && optionsIn(entry);
  if (!entry || !options) return [];
  // On Windows the clients keep more, by lists that we have not seen at work.
  const given = environmentOf(entry, host.os === "windows" ? undefined : stripping, env);
  const install = `\`personal-mcp install ${config.name}`;
  const findings: Finding[] = [];

  const lost = neededVariables(settings, env).filter((name) => env[name] && !given[name]);
  if (lost.length > 0) {
    findings.push(warning(`${title} does not pass on ${lost.join(", ")}.`, `Run ${install}\`.`));
  }

  // Only this build is started: another entry could be any program.
  const { command, args } = selfLaunch();
  const isThisBuild = isDeepStrictEqual(commandLineOf(entry), [command, ...args, ...options]);
  // With its input closed, the server loads its config and exits.
  if (
    isThisBuild &&
    await outputOf(command, [...args, ...options], { env: given, timeoutMs: START_MS }) === undefined
  ) {
    const fix = `Check the options and \`env\` of its entry in ${config.path}, or run ${install}\`.`;
    findings.push(problem(`The server does not start with what ${title} gives it.`, fix));
  }

  if (host.os === "linux" && approval.channels.includes("dialog") && canShowDialog(host)) {
    findings.push(
      await dialogOpens(given) ? ok(`A dialog opens in ${title}'s environment.`) : problem(
        `No dialog opens in ${title}'s environment.`,
        `Run ${install}\`, and check DISPLAY and XAUTHORITY under \`env\` in ${config.path}.`,
      ),
    );
  }
  if (orUndefined(() => asksTwice(config, host))) {
    findings.push(note(`${title} asks before we do. To be asked once, run ${install} --pre-approve\`.`));
  }
  return findings;
}

export async function checkEnvironments(
  configs: readonly ClientConfig[],
  settings: Settings,
): Promise<Finding[]> {
  const env = Deno.env.toObject();
  return (await Promise.all(configs.map((config) => checkClient(config, settings, env)))).flat();
}
