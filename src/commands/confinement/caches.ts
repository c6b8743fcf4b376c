/** A confined command has caches of its own, so that nothing it writes gets into the person's builds. */
import { isAbsolute, join } from "node:path";
import { orUndefined } from "../../base/failure.ts";
import { isPresent } from "../../base/presence.ts";
import type { Environment } from "../../platform/programs.ts";
import { madeFolder } from "./scratch.ts";

/** Where each lies in the home, and the variable that moves it. */
const CACHES: Readonly<Record<string, string | undefined>> = {
  ".cache": "XDG_CACHE_HOME",
  ".local/state": "XDG_STATE_HOME",
  ".npm": "npm_config_cache",
  ".local/share/pnpm/store": "pnpm_config_store_dir",
  ".yarn/berry": "YARN_GLOBAL_FOLDER",
  ".bun/install/cache": "BUN_INSTALL_CACHE_DIR",
  "go/pkg": "GOPATH",
  ".cargo": "CARGO_HOME",
  ".gradle": "GRADLE_USER_HOME",
  ".nuget": "NUGET_PACKAGES",
  ".pub-cache": "PUB_CACHE",
  ".m2": undefined,
  ".config/configstore": undefined,
  ".local/share/virtualenv": undefined,
};
/** Programs that ignore XDG_CACHE_HOME on macOS, and variables with which the person may have moved a cache. */
const UNDER_XDG: Readonly<Record<string, string>> = {
  PIP_CACHE_DIR: "pip",
  UV_CACHE_DIR: "uv",
  POETRY_CACHE_DIR: "pypoetry",
  GOCACHE: "go-build",
  YARN_CACHE_FOLDER: "yarn",
  COREPACK_HOME: "node/corepack",
  npm_config_devdir: "node-gyp",
  CCACHE_DIR: "ccache",
  DENO_DIR: "deno",
};

/** Cargo has no second place to look in. This runs confined, since the command may have left links in its cache. */
const BORROW_CRATES = `to=$1; shift
if [ ! -e "$to/.borrowed" ] || [ -n "$(find "$0/cache" -maxdepth 1 -newer "$to/.borrowed")" ]; then
  mkdir -p "$to" && cp -Rn "$0/index" "$to/"; cp -Rns "$0/cache" "$to/"; : > "$to/.borrowed"
fi 2>/dev/null
exec "$@"`;

interface Circumstances {
  readonly home: string;
  readonly project: string;
  readonly env: Environment;
  readonly mounts: boolean;
  /** The paths of those that the command names, a line each. */
  readonly programs: string;
}

export interface Caches {
  /** Where the command finds each, and the folder that it really is. */
  readonly folders: ReadonlyMap<string, string>;
  /** The same for those of the person's own that it may read. */
  readonly lent: ReadonlyMap<string, string>;
  readonly env: Environment;
  /** A program to start the command with. */
  readonly prelude: readonly string[];
}

/**
 * With `mounts`, each cache appears at its usual path, which some tools record in the project. Otherwise
 * variables lead to it.
 */
export function cachesIn(
  own: string,
  { home, project, env, mounts, programs }: Circumstances,
): Caches {
  const folders = new Map<string, string>(mounts ? [] : [[own, own]]);
  const variables: Record<string, string> = {};
  const placeOf = (name: string) => mounts ? join(home, name) : join(own, name.replaceAll("/", "-"));
  for (const [name, variable] of Object.entries(CACHES)) {
    if (mounts) folders.set(join(home, name), madeFolder(join(own, name.replaceAll("/", "-"))));
    if (variable && (!mounts || env[variable])) variables[variable] = placeOf(name);
  }
  for (const [variable, name] of Object.entries(UNDER_XDG)) {
    if (!mounts || env[variable]) variables[variable] = join(placeOf(".cache"), name);
  }
  if (variables.npm_config_cache ?? env.NPM_CONFIG_CACHE) variables.NPM_CONFIG_CACHE = placeOf(".npm");
  if (!mounts) variables.MAVEN_OPTS = `${env.MAVEN_OPTS ?? ""} -Dmaven.repo.local=${placeOf(".m2")}`.trim();
  // Left to itself, pnpm puts its store in the project when it cannot link to the one in the home.
  variables.pnpm_config_store_dir = placeOf(".local/share/pnpm/store");
  // Before version 11 it reads only this name, which makes npm print a warning.
  if (/pnpm/.test(programs) || isPresent(join(project, "pnpm-lock.yaml"))) {
    variables.npm_config_store_dir = variables.pnpm_config_store_dir;
  }
  variables.UV_LINK_MODE = env.UV_LINK_MODE ?? "copy";
  // `go install` must fail, and not put its program where nobody looks for it.
  const goPath = env.GOPATH?.split(":")[0] || join(home, "go");
  if (variables.GOPATH) {
    variables.GOBIN = env.GOBIN ?? join(goPath, "bin");
    if (mounts) variables.GOPATH = join(home, "go");
  }
  if (env.GOMODCACHE) variables.GOMODCACHE = join(placeOf("go/pkg"), "mod");
  variables.CARGO_INSTALL_ROOT = env.CARGO_INSTALL_ROOT ?? env.CARGO_HOME ?? join(home, ".cargo");

  // What the person has downloaded serves too, so that a project which they have built also builds offline.
  const lent = new Map<string, string>();
  const lend = (path: string, name: string) => {
    const at = mounts ? join(own, name) : path;
    return isAbsolute(path) && isPresent(path) && lent.set(at, path) && at;
  };
  const modules = lend(join(env.GOMODCACHE || join(goPath, "pkg/mod"), "cache/download"), "lent-go");
  if (modules) variables.GOPROXY = `file://${encodeURI(modules)},${goProxy(env, home)}`;
  const registry = join(env.CARGO_HOME || join(home, ".cargo"), "registry");
  const crates = /\/(cargo|rustup|make|just)$/m.test(programs) && lend(registry, "lent-cargo");
  const prelude = crates ? ["/bin/sh", "-c", BORROW_CRATES, crates, join(placeOf(".cargo"), "registry")] : [];
  return { folders, lent, env: variables, prelude };
}

function goProxy(env: Environment, home: string): string {
  const settings = [".config/go/env", "Library/Application Support/go/env"]
    .map((name) => orUndefined(() => Deno.readTextFileSync(join(home, name)))).join("\n");
  return env.GOPROXY || /^GOPROXY=(.+)/m.exec(settings)?.[1] || "https://proxy.golang.org,direct";
}
