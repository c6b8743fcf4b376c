/** The places outside the roots that programs need: the system, toolchains and caches. */
import { accessSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { orUndefined } from "../../base/failure.ts";
import { entryAt, isPresent } from "../../base/presence.ts";
import { wordsOf } from "../../base/text.ts";
import { expandPath } from "../../config/expand.ts";
import type { Settings } from "../../config/settings.ts";
import { repositoryRoot } from "../../git/root.ts";
import type { Os } from "../../platform/host.ts";
import { isWithin } from "../../platform/paths.ts";
import { type Environment, pathFolders } from "../../platform/programs.ts";
import { realIfVisible } from "../../platform/real_path.ts";
import { isClosed } from "../../policy/closed.ts";
import { CREDENTIAL_PATHS } from "../../policy/known_paths.ts";
import type { PathPolicy } from "../../policy/paths.ts";
import { isReplaceable } from "../../platform/programs.ts";
import type { Access, Mode } from "./view.ts";

export const SYSTEM = {
  linux: wordsOf("/usr /bin /sbin /lib /lib32 /lib64 /nix/store /run/current-system"),
  darwin: wordsOf(`/usr /bin /sbin /System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes
    /Library/Apple /Library/Developer /Library/Frameworks /Applications/Xcode.app /opt/homebrew
    /private/var/db/timezone /private/var/db/dyld /private/var/select /nix/store`),
  windows: [],
};
/** What any program needs to start, and to print names and times. */
const BASIC_SETTINGS = wordsOf("/etc/passwd /etc/group /etc/ld.so.cache /etc/localtime /etc/alternatives");
const WIDER_SYSTEM = wordsOf("/etc /opt /snap /home/linuxbrew /Library/Java");
const SOCKET_FOLDERS = wordsOf("/run /tmp/.X11-unix");

const TOOLCHAINS = wordsOf(
  `.nvm .fnm .volta .asdf .bun/bin .bun/install/global .deno .pyenv .rbenv .rustup .cargo/bin .cargo/config.toml
  .config/go/env .config/pip .config/uv/uv.toml .cache/puppeteer .cache/Cypress
  .sdkman .dotnet .local/lib .local/share/mise .local/share/fnm .local/share/uv/python .local/share/uv/tools
  .local/share/pipx .local/pipx .config/mise .tool-versions miniconda3 miniforge3 anaconda3
  .cache/ms-playwright`,
);
const TOOLCHAIN_VARIABLES = wordsOf(`JAVA_HOME GOROOT DOTNET_ROOT ANDROID_HOME NVM_DIR PYENV_ROOT RUSTUP_HOME
  VIRTUAL_ENV CONDA_PREFIX NODE_EXTRA_CA_CERTS SSL_CERT_FILE REQUESTS_CA_BUNDLE`);

/** What an installation has beside its `bin`. A git checkout may well be a project, so it needs a surer sign. */
const TOOLCHAIN_SIGNS = wordsOf("pkg/tool pyvenv.cfg conda-meta release libexec include lib share");
const CHECKOUT_SIGNS = wordsOf("pkg/tool libexec bin/cache");
const BESIDE_PROGRAMS = wordsOf("lib lib64 libexec include");

export interface Wanted {
  readonly mode: Mode;
  /** It is read-only, and neither looks programs up nor reads the system's settings. */
  readonly plain?: boolean;
  readonly env: Environment;
  /** The real paths of the shell and the programs that the command names. */
  readonly programs: readonly string[];
  /** More files to read, such as the person's git config. */
  readonly files: readonly string[];
}

export type Place = readonly [string, Access];

/** What the programs in a folder load from around it. Whole, unless that place holds other things too. */
function installation(folder: string, home: string): string[] {
  const whole = /^\/opt\/[^/]+|^.*?\/node_modules(?=\/)/.exec(folder)?.[0];
  if (whole) return [whole];
  if (!/^(s?bin|shims)$/.test(basename(folder))) return [folder];
  const top = dirname(folder);
  const isShared = top === home || top === "/" || /^\.(local|cargo|bun)$/.test(basename(top));
  const signs = isPresent(join(top, ".git")) ? CHECKOUT_SIGNS : TOOLCHAIN_SIGNS;
  const isToolchain = !isShared && signs.some((name) => isPresent(join(top, name)));
  return isToolchain ? [top] : [folder, ...BESIDE_PROGRAMS.map((name) => join(top, name))];
}

/** Where the links among a folder's programs lead. Those of the system lead nowhere new. */
function linkedFrom(folder: string): string[] {
  const links = orUndefined(() => [...Deno.readDirSync(folder)].filter(({ isSymlink }) => isSymlink)) ?? [];
  return links.map(({ name }) => realIfVisible(join(folder, name)))
    .filter((path) => (entryAt(path)?.mode ?? 0) & 0o111 && entryAt(path)?.isFile);
}

/** What we may read there though others may not, as when we run as root. */
function privateIn(folder: string, depth = 0): string[] {
  return (orUndefined(() => [...Deno.readDirSync(folder)]) ?? []).flatMap(
    ({ name, isSymlink, isDirectory }) => {
      const path = join(folder, name);
      const info = isSymlink ? undefined : entryAt(path);
      if (!info) return [];
      if ((info.mode ?? 0) & 0o004) return isDirectory && depth < 4 ? privateIn(path, depth + 1) : [];
      return orUndefined(() => accessSync(path, 4) ?? true) ? [path] : [];
    },
  );
}

function hidden(path: string): Place[] {
  const info = entryAt(path);
  return info && !info.isSymlink ? [[path, info.isDirectory ? "hidden-folder" : "hidden-file"]] : [];
}

/** Finds the places for each command. What takes long to find is remembered for a minute. */
export class Places {
  readonly #remembered = new Map<string, { until: number; paths: string[] }>();

  constructor(private readonly settings: Settings) {}

  /** The roots and all else that a command may read. A later entry for a path replaces an earlier one. */
  for({ mode, plain, env, programs, files }: Wanted, paths: PathPolicy): Place[] {
    const { os, home, roots, state } = paths.rules;
    const { host, config: { shell } } = this.settings;
    const configured = (entries: readonly string[]) => entries.map((entry) => expandPath(entry, host));
    const covers = (folders: readonly string[], path: string) =>
      folders.some((each) => isWithin(path, each, os));
    const as = (access: Access, list: readonly string[]): Place[] => list.map((path) => [path, access]);

    // Each mount costs time, and the system's own small programs need few.
    const isPlain = plain &&
      programs.every((path) => covers(SYSTEM[os], path) && !/pwsh|npm|dotnet/.test(path));
    const system = [...SYSTEM[os], ...isPlain ? BASIC_SETTINGS : WIDER_SYSTEM];
    const onPath = isPlain ? [] : pathFolders(env.PATH).filter((folder) => !covers(system, folder));
    // A link that a command could have made must not open what it points to.
    const linked = onPath.filter((folder) => !isReplaceable(paths, folder)).flatMap((folder) =>
      this.#remember(`${folder} ${entryAt(folder)?.mtime?.getTime()}`, () => [
        ...installation(realIfVisible(folder), home),
        ...linkedFrom(folder).flatMap((path) =>
          /\/(s?bin|node_modules\/.*)$/.test(dirname(path)) ? installation(dirname(path), home) : path
        ),
      ])
    );
    const toolchains = isPlain ? [] : [
      ...TOOLCHAINS.map((name) => join(home, name)),
      ...TOOLCHAIN_VARIABLES.flatMap((name) => env[name] ?? []),
      ...onPath.flatMap((folder) => installation(folder, home)),
      ...linked,
      ...configured([...shell.toolchain_paths, ...shell.cache_paths]),
      // The shell is the person's choice. Any other program may be one that the command merely names.
      ...programs.slice(0, 1).flatMap((path) => installation(dirname(path), home)),
      realIfVisible("/etc/resolv.conf"),
    ];
    const usable = (list: readonly string[]) =>
      [...new Set(list)].filter((path) =>
        isAbsolute(path) && path !== "/tmp" && !covers([...system, ...roots], path) && isPresent(path) &&
        !isWithin(home, realIfVisible(path), os) && !isClosed(paths, path, false) &&
        !isClosed(paths, realIfVisible(path), false)
      );
    const readable = usable([...toolchains, ...files]);
    const outermost = readable.filter((path) => !covers(readable.filter((other) => other !== path), path));

    const homeIsRoot = covers(roots, home);
    const given = [...system.filter((path) => isPresent(path)), ...outermost];
    const credentials = CREDENTIAL_PATHS.map((pattern) => join(home, pattern.replace(/^(~|\*\*)\//, "")))
      .filter((path) => covers(outermost, path))
      .flatMap((path) => [path.replace("*", ""), path.replace("*", ".toml")]);
    const isInHome = (path: string) => homeIsRoot && path !== home && isWithin(path, home, os);
    const homeToolchains = toolchains.filter((path) =>
      isInHome(path) && isPresent(path) && repositoryRoot(path, paths) === undefined
    );
    return [
      ...as("read", given),
      ...homeIsRoot || home === "/" ? [] : as("empty", [home]),
      ...as("read", roots.filter((root) => isPresent(root))),
      ...as("read", homeToolchains.filter((path) => realIfVisible(path) === path)),
      ...mode === "work"
        ? as(
          "write",
          configured(shell.cache_paths).filter((path) =>
            toolchains.includes(path) && (isInHome(path) ? isPresent(path) : usable([path]).length > 0)
          ),
        )
        : [],
      ...[
        ...state,
        ...roots.filter((root) => isClosed(paths, root, true)),
        ...isPlain ? [] : this.#remember("/etc", () => privateIn("/etc")),
        ...SOCKET_FOLDERS,
        ...credentials,
        ...outermost.flatMap((folder) => [".env", ".npmrc"].map((name) => join(folder, name))),
      ]
        .filter((path) => covers([...given, ...roots], path)).flatMap(hidden),
    ];
  }

  #remember(key: string, find: () => string[]): string[] {
    const known = this.#remembered.get(key);
    if (known && known.until > Date.now()) return known.paths;
    const paths = [...new Set(find())];
    this.#remembered.set(key, { until: Date.now() + 60_000, paths });
    return paths;
  }
}

/** Whether a path is one of the system's, which commands may read, as far as everyone may. */
export function isSystemPath(path: string, os: Os): boolean {
  return os !== "windows" &&
    [...SYSTEM[os], ...WIDER_SYSTEM, "/private/etc"].some((each) => isWithin(path, each, os));
}

export function isPublicSystemPath(path: string, paths: PathPolicy): boolean {
  return isSystemPath(path, paths.rules.os) && paths.rootOf(path) === undefined &&
    !isClosed(paths, path, false) &&
    ((entryAt(path)?.mode ?? 0o004) & 0o004) !== 0;
}
