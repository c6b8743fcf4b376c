/** Checks that try things out on this machine, as the server would do them. */
import { existsSync } from "node:fs";
import { asFailure } from "../../base/failure.ts";
import { Confinement } from "../../commands/confinement/confinement.ts";
import { findShell, launchIn, type Shell } from "../../commands/shells/shell.ts";
import { TerminalProcess } from "../../commands/terminal/terminal.ts";
import type { Settings } from "../../config/settings.ts";
import type { Runtime } from "../../gate/runtime.ts";
import { dialogCommands } from "../../platform/dialog.ts";
import { isNetworkPath, isWithin } from "../../platform/paths.ts";
import { type Environment, findProgram } from "../../platform/programs.ts";
import { isPersonalBuild } from "../../platform/self.ts";
import { runToEnd } from "../../processes/child.ts";
import { ChildEnvironment } from "../../processes/environment.ts";
import { type Finding, note, ok, problem, warning } from "./finding.ts";

const TRIAL_MS = 20_000;
/** Unusual enough that only a shell which really ran the line exits with it. */
const TRIAL_CODE = 42;
const ADD_ROOT = "Run `personal-mcp config add root FOLDER`.";

export function checkConfig({ locations: { configFile }, warnings }: Settings): Finding[] {
  if (!existsSync(configFile)) {
    return [warning("There is no config, so the defaults apply.", "Run `personal-mcp init`.")];
  }
  const oddities = warnings.filter((text) => !text.startsWith("The allowed folder"));
  return [ok(configFile), ...oddities.map((text) => warning(text, "Correct or remove that entry."))];
}

export function checkRoots({ pathRules: { roots, readonly, home, os } }: Settings): Finding[] {
  if (roots.length === 0) return [problem("No folder is allowed.", ADD_ROOT)];
  return roots.map((root) => {
    const isReadonly = readonly.includes(root);
    const remove = `\`personal-mcp config remove ${isReadonly ? "readonly-root" : "root"} "${root}"\``;
    try {
      Deno.readDirSync(root)[Symbol.iterator]().next();
    } catch (error) {
      const fix = error instanceof Deno.errors.NotCapable
        ? "Build again with `deno task compile --config FILE`."
        : `Restore it, or run ${remove}.`;
      return problem(asFailure(error, `read ${root}`).message, fix);
    }
    if (isNetworkPath(root)) {
      return warning(
        `${root} is a network share, for which Deno's permissions cannot back up the policy.`,
        "Prefer a folder on a local drive.",
      );
    }
    return isWithin(home, root, os)
      ? warning(
        `${root} holds your whole home folder.`,
        `Add your project folders instead, and run ${remove}.`,
      )
      : ok(isReadonly ? `${root} (read-only)` : root);
  });
}

export function checkApproval({ config: { approval: { channels } }, host }: Settings): Finding[] {
  const restore = "Run `personal-mcp config unset approval.channels`.";
  if (channels.length === 0) return [problem("No channel is on, so nothing can be approved.", restore)];
  const commands = dialogCommands(host);
  const dialog = commands.find((command) => findProgram(command, { PATH: host.env("PATH") ?? "" }));
  const noDialog = commands.length === 0
    ? warning("dialog: there is no desktop here.", "Answer in your client, or with `personal-mcp approve`.")
    : warning("dialog: no program can show one.", `Install ${commands.join(" or ")}.`);
  const findings = {
    client: ok("client: asks inside clients that can show a form."),
    dialog: dialog ? ok(`dialog: ${dialog}`) : noDialog,
    terminal: ok("terminal: `personal-mcp approve`, or the console."),
  };
  return [
    ...channels.map((channel) => findings[channel]),
    ...channels.every((channel) => channel === "client")
      ? [warning("A client without forms, such as Claude Desktop, has no way to ask.", restore)]
      : [],
  ];
}

export async function checkConfinement(runtime: Runtime): Promise<Finding[]> {
  const { config, host } = runtime.settings;
  const { confined, summary } = await runtime.service(Confinement).status();
  if (confined) return [ok(summary)];
  if (!config.shell.confinement) {
    return [warning(summary, "Run `personal-mcp config unset shell.confinement`.")];
  }
  if (host.os === "windows") return [note(`${summary} An approved command can do all that you can.`)];
  const fix = host.os === "darwin"
    ? "Start personal-mcp outside any other sandbox."
    : "Install bubblewrap, and let it create user namespaces (on Ubuntu: an AppArmor profile for bwrap).";
  return [warning(summary, fix)];
}

export async function checkShell(runtime: Runtime): Promise<Finding[]> {
  const env = await runtime.service(ChildEnvironment).get();
  const fix = "Install it, or choose another with `personal-mcp config set shell.default_shell NAME`.";
  try {
    const shell = findShell(undefined, runtime.settings, env);
    const { code } = await runToEnd(trial(shell, env), { timeoutMs: TRIAL_MS, maxBytes: 1000 });
    if (code !== TRIAL_CODE) {
      return [problem(`${shell.path} does not run commands (exit code ${code}).`, fix)];
    }
    return [ok(`${shell.name}: ${shell.path}`), await checkTerminal(shell, env)];
  } catch (error) {
    return [problem(asFailure(error).message, fix)];
  }
}

const trial = (shell: Shell, env: Environment) =>
  launchIn(shell, { text: `exit ${TRIAL_CODE}`, env, cwd: Deno.cwd() });

async function checkTerminal(shell: Shell, env: Environment): Promise<Finding> {
  if (isPersonalBuild()) return note("A personal binary has no terminal sessions (PTY).");
  const fix =
    "Let programs run from personal-mcp's data folder (no noexec mount or antivirus block). sh_exec works without it.";
  try {
    const terminal = await TerminalProcess.start(trial(shell, env));
    const timer = setTimeout(() => terminal.end(), TRIAL_MS);
    const code = await terminal.exited.finally(() => clearTimeout(timer));
    return code === TRIAL_CODE
      ? ok("Terminal sessions (PTY) work.")
      : problem(`A terminal session (PTY) ended with code ${code}.`, fix);
  } catch (error) {
    return problem(asFailure(error).message, fix);
  }
}
