/** Where OpenSSH differs by OS. */
import type { Os } from "./host.ts";
import type { Environment } from "./programs.ts";

/** The agent that `ssh` uses when its config names none. */
export function defaultAgent(os: Os, env: Environment): string | undefined {
  return env.SSH_AUTH_SOCK || (os === "windows" ? "\\\\.\\pipe\\openssh-ssh-agent" : undefined);
}

/** The paths in a list that `ssh -G` prints. It does not quote them, so only a new path's start ends one. */
export function pathsInList(list: string, env: Environment): string[] {
  return list.split(/ (?=[/~]|[A-Za-z]:[\\/]|__PROGRAMDATA__)/).filter((path) =>
    path !== "" && path !== "none"
  )
    .map((path) => path.replace(/^__PROGRAMDATA__/, () => env.PROGRAMDATA ?? "C:\\ProgramData"));
}

/** The words of a command that OpenSSH starts without a shell. It reads quotes, and escapes of them. */
export function commandWords(line: string): string[] {
  return (line.match(/(?:\\["'\\ ]|"(?:\\.|[^"])*"|'(?:\\.|[^'])*'|\S)+/g) ?? []).map((word) =>
    word.replace(
      /\\(["'\\ ])|"((?:\\.|[^"])*)"|'((?:\\.|[^'])*)'/g,
      (_, escaped, double, single) => escaped ?? (double ?? single).replace(/\\(["'\\])/g, "$1"),
    )
  );
}

/** What starts a `ProxyCommand`: a shell that `exec`s it, or on Windows `cmd`. */
export function proxyShellLine(command: string, os: Os): string {
  return os === "windows" ? command : `exec ${command}`;
}
