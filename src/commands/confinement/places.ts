/** The places outside the roots that programs need: the system, toolchains and caches. */
import { basename, dirname, isAbsolute, join } from "node:path";
import { entryAt, isPresent } from "../../base/presence.ts";
import { wordsOf } from "../../base/text.ts";
import { expandPath } from "../../config/expand.ts";
import type { Settings } from "../../config/settings.ts";
import { isWithin } from "../../platform/paths.ts";
import { type Environment, pathFolders } from "../../platform/programs.ts";
import { realIfVisible } from "../../platform/real_path.ts";
import { isClosed } from "../../policy/closed.ts";
import { CREDENTIAL_PATHS } from "../../policy/known_paths.ts";
import type { PathPolicy } from "../../policy/paths.ts";
import type { Access, Mode } from "./view.ts";

const SYSTEM = {
  linux: wordsOf("/usr /bin /sbin /lib /lib32 /lib64 /nix/store /run/current-system"),
  darwin: wordsOf(`/usr /bin /sbin /System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes
    /Library/Apple /Library/Developer /Library/Frameworks /Applications/Xcode.app /opt/homebrew
    /private/var/db/timezone /private/var/db/dyld /private/var/select /nix/store`),
  windows: [],
};
/** What any program needs to start, and to print names and times. */
const BASIC_SETTINGS = wordsOf("/etc/passwd /etc/group /etc/ld.so.cache /etc/localtime /etc/alternatives");
const WIDER_SYSTEM = wordsOf("/etc /opt /snap /home/linuxbrew /Library/Java");
const SYSTEM_SECRETS = wordsOf(`/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private
  /etc/NetworkManager/system-connections /etc/wireguard /etc/letsencrypt /etc/krb5.keytab`);
const SOCKET_FOLDERS = wordsOf("/run /tmp/.X11-unix");

const TOOLCHAINS = wordsOf(
  `.nvm .fnm .volta .asdf .bun .deno .pyenv .rbenv .rustup .cargo/bin .cargo/config.toml
  .sdkman .dotnet .local/lib .local/share/mise .local/share/fnm .local/share/uv/python .local/share/uv/tools
  .local/share/pipx .local/pipx .config/mise .tool-versions miniconda3 miniforge3 anaconda3
  .cache/ms-playwright .cache/deno`,
);
const TOOLCHAIN_VARIABLES = wordsOf(`JAVA_HOME GOROOT DOTNET_ROOT ANDROID_HOME NVM_DIR PYENV_ROOT RUSTUP_HOME
  VIRTUAL_ENV CONDA_PREFIX NODE_EXTRA_CA_CERTS SSL_CERT_FILE REQUESTS_CA_BUNDLE`);
/** Not npx's or Deno's cache: MCP servers, this one included, are started from there. */
const CACHES = wordsOf(`.npm/_cacache .cache/pip .cache/uv .cache/yarn .cache/pnpm .cache/node .cache/go-build
  .cache/pypoetry .local/share/pnpm/store .bun/install/cache .cargo/registry .cargo/git go/pkg .m2/repository
  .gradle/caches .gradle/wrapper .nuget/packages .pub-cache Library/Caches/pip Library/Caches/go-build
  Library/Caches/Yarn Library/pnpm/store`);
/** Where tools expect to keep logs and locks. What they put there is thrown away. */
const SCRATCH = wordsOf(".cache .config .local/share .local/state .npm .cargo .m2 .gradle .nuget go");

export interface Wanted {
  readonly mode: Mode;
  readonly env: Environment;
  /** The real paths of the shell and the programs that the command names. */
  readonly programs: readonly string[];
  /** More files to read, such as the person's git config. */
  readonly files: readonly string[];
}

type Place = readonly [string, Access];

/** A folder of programs, with what they load from beside it. */
function installation(folder: string): string[] {
  const beside = basename(folder) === "bin" ? wordsOf("lib lib64 libexec include pyvenv.cfg") : [];
  const optional = /^\/opt\/[^/]+/.exec(folder);
  return optional ? [optional[0]] : [folder, ...beside.map((name) => join(dirname(folder), name))];
}

function hidden(path: string): Place[] {
  const info = entryAt(path);
  return info && !info.isSymlink ? [[path, info.isDirectory ? "hidden-folder" : "hidden-file"]] : [];
}

/** The roots and all else that a command is given. A later entry for a path replaces an earlier one. */
export function placesFor(
  { mode, env, programs, files }: Wanted,
  settings: Settings,
  paths: PathPolicy,
): Place[] {
  const { os, home, roots, state } = paths.rules;
  const working = mode === "work";
  const inHome = (names: readonly string[]) => names.map((name) => join(home, name));
  const configured = (entries: readonly string[]) => entries.map((entry) => expandPath(entry, settings.host));
  const covers = (folders: readonly string[], path: string) =>
    folders.some((each) => isWithin(path, each, os));
  const as = (access: Access, list: readonly string[]): Place[] => list.map((path) => [path, access]);

  const system = [...SYSTEM[os], ...working ? WIDER_SYSTEM : BASIC_SETTINGS];
  const foreign = programs.filter((program) => !covers(system, program));
  // Each mount costs time, and the system's own small programs need none of these.
  const isPlain = !working && foreign.length === 0 && !programs.some((path) => /pwsh|npm|dotnet/.test(path));
  const toolchains = isPlain ? [] : [
    ...inHome(TOOLCHAINS),
    ...TOOLCHAIN_VARIABLES.flatMap((name) => env[name] ?? []),
    ...[...pathFolders(env.PATH), ...foreign.map(dirname)].flatMap(installation),
    ...configured(settings.config.shell.toolchain_paths),
    realIfVisible("/etc/resolv.conf"),
  ];
  const usable = (list: readonly string[]) =>
    [...new Set(list)].filter((path) =>
      isAbsolute(path) && path !== "/tmp" && !covers([...system, ...roots], path) && isPresent(path) &&
      !isWithin(home, realIfVisible(path), os) && !isClosed(paths, path, false)
    );
  const readable = usable([...toolchains, ...files]);
  const outermost = readable.filter((path) => !covers(readable.filter((other) => other !== path), path));
  const caches = [...inHome(CACHES), ...configured(settings.config.shell.cache_paths)];

  const homeIsRoot = covers(roots, home);
  const given = [...system.filter((path) => isPresent(path)), ...outermost];
  const credentials = CREDENTIAL_PATHS.map((pattern) => join(home, pattern.replace(/^(~|\*\*)\//, "")))
    .filter((path) => covers(outermost, path))
    .flatMap((path) => [path.replace("*", ""), path.replace("*", ".toml")]);
  return [
    ...as("scratch", ["/tmp"]),
    ...as("read", given),
    ...homeIsRoot || home === "/"
      ? []
      : [[home, "empty"] as const, ...as("scratch", isPlain ? [] : inHome(SCRATCH))],
    ...as("read", roots.filter((root) => isPresent(root))),
    ...working ? as("write", usable(caches)) : [],
    ...homeIsRoot ? ownHome(home, working && paths.refusal(home, "write", true) === undefined) : [],
    ...[
      ...state,
      ...roots.filter((root) => isClosed(paths, root, true)),
      ...SYSTEM_SECRETS,
      ...SOCKET_FOLDERS,
      ...credentials,
    ]
      .filter((path) => covers([...given, ...roots], path)).flatMap(hidden),
  ];
}

/**
 * Most start-up files do not exist yet, and what does not exist cannot be made read-only. So a home that is
 * allowed as a whole stays read-only at its top and in its dot folders, caches aside.
 */
function ownHome(home: string, writable: boolean): Place[] {
  if (!writable) return [];
  const ordinary = [...Deno.readDirSync(home)]
    .filter(({ name, isSymlink }) => !isSymlink && !name.startsWith(".") && name !== "Library");
  const names = [...ordinary.map(({ name }) => name), ...CACHES];
  return [
    [home, "read"],
    ...names.map((name) => join(home, name)).filter((path) => entryAt(path)?.isSymlink === false)
      .map((path): Place => [path, "write"]),
  ];
}
