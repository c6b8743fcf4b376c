/** Wraps the bundle in Deno's runtime. It adds nothing else, so testing the bundle tests what is shipped. */
import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { Command, Option } from "commander";
import { Failure } from "../src/base/failure.ts";
import { narrowFlags } from "../src/cli/narrow_flags.ts";
import { loadSettings } from "../src/config/load.ts";
import { BUNDLE_FLAGS, NAME, permissionFlags } from "../src/platform/self.ts";
import { bundle } from "./ship/bundle.ts";
import { writeChecksums } from "./ship/checksums.ts";
import { RELEASE, run, Scratch } from "./ship/project.ts";
import { binaryName, executableName, type Target, TARGETS } from "./ship/targets.ts";

interface Binary {
  readonly target: Target;
  readonly output: string;
  readonly permissions: readonly string[];
  /** Arguments that it always starts with. */
  readonly args: readonly string[];
}

function generalBinaries(names: readonly string[] | undefined, folder: string): Binary[] {
  return TARGETS.filter(({ name }) => names?.includes(name) ?? true)
    .map((target) => ({
      target,
      output: join(folder, binaryName(target)),
      permissions: permissionFlags(target.os),
      args: [],
    }));
}

/** Only for this machine, whose paths it holds. */
async function personalBinary(config: string, folder: string): Promise<Binary> {
  const target = TARGETS.find(({ triple }) => triple === Deno.build.target);
  if (!target) throw new Failure("system", `There is no build for ${Deno.build.target}.`);
  const settings = loadSettings({ config });
  const output = join(folder, executableName(NAME, target));
  const permissions = await narrowFlags(settings, { executable: output });
  return { target, output, permissions, args: ["--config", settings.locations.configFile] };
}

const options = new Command("deno task compile")
  .addOption(new Option("--target <names...>", "left out: all").choices(TARGETS.map(({ name }) => name)))
  .addOption(
    new Option("--config <file>", "build a personal binary with only the permissions that this config needs")
      .conflicts("target"),
  )
  .option("--output <folder>", "left out: release/, or release/personal/ with --config")
  .parse(Deno.args, { from: "user" })
  .opts<{ target?: string[]; config?: string; output?: string }>();

// `deno task` moves to the repository, but paths were typed from where it was started.
const typed = (path: string): string => resolve(Deno.env.get("INIT_CWD") ?? ".", path);
const folder = typed(options.output ?? (options.config ? join(RELEASE, "personal") : RELEASE));
const binaries = options.config
  ? [await personalBinary(typed(options.config), folder)]
  : generalBinaries(options.target, folder);

// Outside the repository, so that nothing but the bundle can be picked up.
using scratch = new Scratch();
await bundle(scratch.path);
mkdirSync(folder, { recursive: true });
for (const { target, output, permissions, args } of binaries) {
  const flags = [
    ...BUNDLE_FLAGS,
    ...permissions,
    "--no-check",
    "--target",
    target.triple,
    "--output",
    output,
  ];
  await run(Deno.execPath(), ["compile", ...flags, "--include", "worker.js", "main.js", ...args], {
    cwd: scratch.path,
  });
  console.log(`Compiled ${output}`);
}
writeChecksums(folder);
