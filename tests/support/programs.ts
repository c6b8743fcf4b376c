import { delimiter, join } from "node:path";
import { existsSync } from "node:fs";

const WINDOWS = Deno.build.os === "windows";

export function findProgram(name: string) {
  const names = WINDOWS ? [`${name}.exe`, `${name}.cmd`] : [name];
  const folders = [...(Deno.env.get("PATH") ?? "").split(delimiter), "/usr/sbin"];
  return folders.flatMap((folder) => names.map((file) => join(folder, file))).find((path) =>
    existsSync(path)
  );
}

/** A test that needs programs. Without one it is skipped by name, except in Linux CI, where it fails. */
export function testWith(programs: string[], name: string, fn: (t: Deno.TestContext) => unknown) {
  const missing = programs.filter((program) => !findProgram(program));
  const required = Deno.env.get("CI") === "true" && Deno.build.os === "linux";
  Deno.test({
    name: missing.length ? `${name} (needs ${missing.join(", ")})` : name,
    ignore: missing.length > 0 && !required,
    async fn(t) {
      if (missing.length) throw new Error(`CI must install ${missing.join(", ")}`);
      await fn(t);
    },
  });
}

/** A test of something that only POSIX systems have: modes, FIFOs, links without privileges. */
export function posixTest(name: string, fn: (t: Deno.TestContext) => unknown) {
  Deno.test({ name, ignore: WINDOWS, fn: async (t) => void await fn(t) });
}

/** Runs a program to its end and returns what it printed. It must succeed. */
export function run(program: string, args: string[], options: Deno.CommandOptions = {}) {
  const { success, stdout, stderr } = new Deno.Command(program, { args, ...options }).outputSync();
  if (!success) throw new Error(`${program} ${args.join(" ")}: ${new TextDecoder().decode(stderr)}`);
  return new TextDecoder().decode(stdout);
}

export function git(folder: string, ...args: string[]) {
  const settings = ["user.name=Test", "user.email=test@example.com", "init.defaultBranch=main"];
  return run("git", [...settings.flatMap((setting) => ["-c", setting]), ...args], { cwd: folder });
}

/** Polls until `probe` gives something truthy. */
export async function eventually<T>(probe: () => T | Promise<T>, seconds = 30) {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline;) {
    const value = await probe();
    if (value) return value;
    await new Promise((resolve) => setTimeout(resolve, 25));
  }
  throw new Error(`Still not true after ${seconds} s: ${probe}`);
}

/** The program that confines commands on this system. Windows has none, so a test that needs it is skipped. */
export const CONFINER = Deno.build.os === "darwin" ? "sandbox-exec" : "bwrap";

/** A step that needs what only Linux has, such as mounts, /proc or setsid. */
export function linuxStep(t: Deno.TestContext, name: string, fn: () => unknown) {
  return t.step({ name, ignore: Deno.build.os !== "linux", fn: async () => void await fn() });
}
