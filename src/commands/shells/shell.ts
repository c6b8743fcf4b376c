/** Finding a shell, and starting a command line in it. */
import { Failure, orUndefined } from "../../base/failure.ts";
import { expandPath } from "../../config/expand.ts";
import type { Settings } from "../../config/settings.ts";
import { findProgramOrAlias } from "../../platform/execution_aliases.ts";
import { pathsOf } from "../../platform/paths.ts";
import { type Environment, findProgram } from "../../platform/programs.ts";
import { realIfVisible } from "../../platform/real_path.ts";
import type { Launch } from "../../processes/child.ts";
import { cmdLine } from "../verdicts/cmd.ts";
import { programName } from "../verdicts/lists.ts";
import type { Dialect } from "../verdicts/script.ts";
import UTF8_FILES from "./utf8_files.ps1" with { type: "text" };

export interface Shell {
  readonly name: string;
  readonly path: string;
  readonly dialect: Dialect;
  /** What keeps it from reading the person's start-up files, which could redefine any command. */
  readonly options: readonly string[];
}

const POWERSHELL = { dialect: "powershell", options: ["-NoLogo", "-NoProfile"] } as const;
const KINDS = new Map<string, Pick<Shell, "dialect" | "options">>([
  ["bash", { dialect: "bash", options: ["--noprofile", "--norc"] }],
  ["sh", { dialect: "posix", options: [] }],
  ["zsh", { dialect: "posix", options: ["-f"] }],
  ["fish", { dialect: "posix", options: ["--no-config"] }],
  ["powershell", POWERSHELL],
  ["pwsh", POWERSHELL],
  ["cmd", { dialect: "cmd", options: ["/d", "/v:off", "/s"] }],
]);

export function findShell(asked: string | undefined, { config, host }: Settings, env: Environment): Shell {
  const { default_shell = host.os === "windows" ? "powershell" : "bash", shell_map } = config.shell;
  const name = (asked ?? default_shell).toLowerCase();
  const mapped = Object.entries(shell_map).find(([key]) => key.toLowerCase() === name)?.[1];
  // What the executable is decides how its commands are read, whatever it is called in the map.
  const kind = KINDS.get(programName(mapped ?? "")) ?? KINDS.get(name);
  if (kind === undefined) {
    throw new Failure("input", `Unknown shell "${name}". Use one of: ${[...KINDS.keys()].join(", ")}.`);
  }
  const candidates = mapped ? [expandPath(mapped, host)] : usualPlaces(name, { host, env });
  const path = candidates.map((candidate) => findProgramOrAlias(candidate, env)).find(Boolean);
  if (path === undefined) {
    throw new Failure(
      "config",
      `The shell ${name} was not found${mapped ? ` at ${mapped}` : ""}. Use another \`shell\`, or the ` +
        "person can give its path in shell.shell_map.",
    );
  }
  // Real, since a link's folder may be out of a confined command's sight. bash acts on the name sh.
  return { name, path: kind.dialect === "powershell" ? realIfVisible(path) : path, ...kind };
}

/** For the model, which must write its commands in that shell's language. */
export function describeDefaultShell(settings: Settings): string | undefined {
  const shell = orUndefined(() => findShell(undefined, settings, { PATH: settings.host.env("PATH") ?? "" }));
  if (shell === undefined) return undefined;
  const version = isWindowsPowerShell(shell.path) ? "Windows PowerShell 5.1 (no && or ||)" : "PowerShell 7";
  return `The default shell is ${shell.dialect === "powershell" ? version : shell.name}.`;
}

/** The shells that are installed. */
export function availableShells(settings: Settings, env: Environment): Shell[] {
  const names = [...new Set([...KINDS.keys(), ...Object.keys(settings.config.shell.shell_map)])];
  return names.flatMap((name) => orUndefined(() => findShell(name, settings, env)) ?? []);
}

function usualPlaces(name: string, { host, env }: { host: Settings["host"]; env: Environment }): string[] {
  // PowerShell 7 first: it has && and reads and writes UTF-8.
  if (name === "powershell") return ["pwsh", name];
  if (host.os !== "windows" || name === "pwsh") return [name];
  if (name === "cmd") return [env.COMSPEC ?? name];
  // The bash on a Windows PATH is usually WSL's, so Git Bash is looked for beside git.
  const { join } = pathsOf(host.os);
  const git = findProgram("git", env);
  const installations = [
    git && join(git, "..", ".."),
    git && join(git, "..", "..", ".."),
    `${env.PROGRAMFILES}\\Git`,
  ];
  const named = name === "bash" ? host.env("PERSONAL_MCP_GIT_BASH_PATH") : undefined;
  return [named, ...installations.map((folder) => folder && join(folder, "bin", name))].flatMap((path) =>
    path || []
  );
}

/** Version 5.1, which comes with Windows. Later ones are called pwsh. */
export const isWindowsPowerShell = (path: string): boolean => programName(path) === "powershell";

export const posixQuoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** PowerShell takes curly quotes for quotes too. */
export const powerShellQuoted = (text: string): string => `'${text.replace(/['\u2018-\u201b]/g, "$&$&")}'`;

const POWERSHELL_SETUP = "$ProgressPreference = 'SilentlyContinue'; " +
  "try { [Console]::OutputEncoding = $OutputEncoding = [Text.UTF8Encoding]::new($false) } catch {}";
/** Setting up UTF-8 for files loads modules, so a command that cannot need it goes without. */
const MAY_USE_FILES = />|Out-File|-Content|\b(ac|sc|gc|cat|type)\b/i;
/** PowerShell would exit with 0 or 1 only. `exit` would lose a table that is still being laid out. */
const POWERSHELL_EXIT =
  "if (-not $?) { $Host.SetShouldExit($(if ($LASTEXITCODE) { $LASTEXITCODE } else { 1 })) }";

export interface Invocation {
  readonly text: string;
  readonly env: Environment;
  readonly cwd: string;
  /** For a session: puts code of our own around the command, and lets it prompt. */
  readonly around?: (command: string) => string;
}

export function launchIn({ path: program, dialect, options }: Shell, invocation: Invocation): Launch {
  const { text, env, cwd, around = (command) => command } = invocation;
  if (dialect === "cmd") {
    // cmd keeps the code page that it started with, so a first one switches to UTF-8 and starts a second.
    // !…! is expanded after parsing, which hands the line over untouched.
    const chcp = `"${env.SYSTEMROOT}\\System32\\chcp.com" 65001 >nul`;
    const outer = `"${chcp} & "${program}" ${options.join(" ")} /c !PERSONAL_MCP_LINE!"`;
    const withLine = { ...env, PERSONAL_MCP_LINE: `"${around(cmdLine(text))}"` };
    return { program, args: ["/d", "/v:on", "/s", "/c", outer], env: withLine, cwd, verbatim: true };
  }
  // The space keeps a command that starts with - or + from being read as options.
  if (dialect !== "powershell") return { program, args: [...options, "-c", ` ${around(text)}`], env, cwd };
  const command = `. ([scriptblock]::Create(${powerShellQuoted(`${text}\n\n${POWERSHELL_EXIT}`)}))`;
  const setup = isWindowsPowerShell(program) && MAY_USE_FILES.test(text)
    ? `${POWERSHELL_SETUP}\n${UTF8_FILES}`
    : POWERSHELL_SETUP;
  const args = [
    ...options,
    ...invocation.around ? [] : ["-NonInteractive"],
    // Windows would otherwise refuse npm.ps1 and its like.
    ...["-ExecutionPolicy", "RemoteSigned", "-Command", `${setup}; ${around(command)}`],
  ];
  return { program, args, env: { NO_COLOR: "1", ...env }, cwd };
}
