/** How to start this same build again. */
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import project from "../../deno.json" with { type: "json" };
import { OS, type Os } from "./host.ts";

export const NAME = "personal-mcp";
export const VERSION: string = project.version;

/**
 * What the general build may do; workers narrow it to the roots. On Windows that is every permission, because
 * Deno opens named pipes (the SSH agent) and network shares for nothing less.
 */
export function permissionFlags(os: Os): string[] {
  const names = ["read", "write", "env", "sys", "run", "net", "ffi", ...os === "windows" ? ["import"] : []];
  return names.map((name) => `--allow-${name}`);
}

const V8_FLAGS = [
  // Each worker would otherwise grow a young heap of 48 MB, and an old one of four times what it keeps.
  "--max-semi-space-size=2",
  "--heap-growing-percent=30",
  // For `releaseMemory`.
  "--expose-gc",
  // Most calls end before the slowest compiler has paid for the core that it takes from them.
  "--invocation-count-for-turbofan=100000",
];

/** Besides permissions, what the bundle needs from `deno run` or `deno compile`, having no deno.json. */
export const BUNDLE_FLAGS: readonly string[] = [
  "--no-prompt",
  "--no-config",
  "--unstable-worker-options",
  `--v8-flags=${V8_FLAGS.join()}`,
];

/** Without the last one, `deno run` reads every chunk at start-up. */
export const RUN_FLAGS: readonly string[] = ["--quiet", ...BUNDLE_FLAGS, "--unstable-lazy-dynamic-imports"];

export interface Launch {
  readonly command: string;
  readonly args: readonly string[];
}

/** By absolute paths and with no wrapper in between, because GUI clients have a bare PATH. */
export function selfLaunch(mainModule = Deno.mainModule): Launch {
  if (Deno.build.standalone) return { command: Deno.execPath(), args: [] };
  const main = fileURLToPath(mainModule);
  const flags = main.endsWith(".ts")
    ? ["--quiet", "--no-prompt", "--config", join(dirname(main), "deno.json")]
    : RUN_FLAGS;
  return { command: Deno.execPath(), args: ["run", ...flags, ...permissionFlags(OS), main] };
}

/** Whether this build was given only the permissions that one config needs. */
export function isPersonalBuild(): boolean {
  return Deno.permissions.querySync({ name: "read" }).state !== "granted";
}
