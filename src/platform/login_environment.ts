/** The environment that the person has in a terminal, which a GUI client often does not hand on. */
import { userInfo } from "node:os";
import { win32 } from "node:path";
import { orUndefined } from "../base/failure.ts";
import type { Host } from "./host.ts";
import { type Environment, outputOf, pathFolders, WINDOWS_PATHEXT } from "./programs.ts";

const SYSTEM_PATH = ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"];
const REGISTRY_KEYS = [
  "HKLM\\SYSTEM\\CurrentControlSet\\Control\\Session Manager\\Environment",
  "HKCU\\Environment",
];

/** On Windows, every name in the result is in upper case. */
export function loginEnvironment(host: Host, inherited: Environment): Promise<Environment> {
  return host.os === "windows" ? windowsEnvironment(host, inherited) : posixEnvironment(host, inherited);
}

async function posixEnvironment({ os, home }: Host, inherited: Environment): Promise<Environment> {
  const given = pathFolders(inherited.PATH, os);
  const login = await loginPath({ ...inherited, HOME: home });
  const chosen = given.filter((folder) => !SYSTEM_PATH.includes(folder));
  const folders = [...chosen, ...pathFolders(login, os), ...given, ...SYSTEM_PATH];
  const LANG = os === "darwin" ? "en_US.UTF-8" : "C.UTF-8";
  return { LANG, ...inherited, HOME: home, PATH: [...new Set(folders)].join(":") };
}

/** Interactive as well as login, because nvm and its like set themselves up in `.bashrc`. */
async function loginPath(env: Environment): Promise<string | undefined> {
  const startedFromShell = Number(env.SHLVL) > 0 && env.TERM !== undefined;
  if (startedFromShell) return undefined;
  const script = "echo; echo PATH-FOLLOWS; /usr/bin/printenv PATH";
  const printed = await outputOf(env.SHELL ?? accountShell(), ["-i", "-l", "-c", script], {
    env,
    cwd: env.HOME,
  });
  return printed?.match(/PATH-FOLLOWS\n(.*)/)?.[1];
}

function accountShell(): string {
  return orUndefined(() => userInfo().shell) ?? "/bin/sh";
}

async function windowsEnvironment({ home }: Host, inherited: Environment): Promise<Environment> {
  const given = Object.fromEntries(
    Object.entries(inherited).map(([name, value]) => [name.toUpperCase(), value]),
  );
  const root = given.SYSTEMROOT ?? "C:\\Windows";
  const system = win32.join(root, "System32");
  const drive = root.slice(0, 2);
  const env: Environment = {
    SYSTEMROOT: root,
    SYSTEMDRIVE: drive,
    WINDIR: root,
    COMSPEC: win32.join(system, "cmd.exe"),
    PROGRAMDATA: `${drive}\\ProgramData`,
    PROGRAMFILES: `${drive}\\Program Files`,
    USERPROFILE: home,
    APPDATA: win32.join(home, "AppData", "Roaming"),
    LOCALAPPDATA: win32.join(home, "AppData", "Local"),
    ...given,
  };
  const stored = await Promise.all(REGISTRY_KEYS.map(async (key) => {
    const printed = await outputOf(win32.join(system, "reg.exe"), ["query", key, "/v", "Path"]);
    return printed?.match(/REG_(?:EXPAND_)?SZ +(.*)/)?.[1]
      ?.replace(/%([^%;]+)%/g, (whole, name: string) => env[name.toUpperCase()] ?? whole);
  }));
  const path = [env.PATH, ...stored, system, win32.join(system, "WindowsPowerShell", "v1.0")].join(";");
  const endings = [...WINDOWS_PATHEXT, ...(env.PATHEXT ?? "").toUpperCase().split(";").filter(Boolean)];
  return { ...env, PATH: pathFolders(path, "windows").join(";"), PATHEXT: [...new Set(endings)].join(";") };
}
