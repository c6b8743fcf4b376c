/** What a checkpoint adds to a command, beside a shadow git repository. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { run } from "../ship/project.ts";
import type { Lab } from "./lab.ts";
import { median, race, type Row, side, timed } from "./measure.ts";
import type { Server } from "./server.ts";

/** More than read-only, yet it changes nothing. It prints the time at which it ran. */
const COMMAND = "mkdir -p . && date +%s%3N";
const AGAINST = "shadow git repository";
/** A file that changed more recently is read again, by git as by us. */
const SETTLING_MS = 3100;

/** Each has a store of its own. Without `checkpoints`, every project counts as too large for one. */
async function serverFor(lab: Lab, folder: string, checkpoints: boolean) {
  const home = Deno.makeTempDirSync({ dir: lab.work });
  const config = {
    security: {
      paths_allow: [folder],
      rate_limit_commands_per_minute: 0,
      commands: { trusted_prefix: ["mkdir"] },
    },
    shell: { confinement: false },
    search: lab.search,
    history: checkpoints ? {} : { checkpoint_max_files: 1 },
  };
  Deno.writeTextFileSync(join(home, "config.json"), JSON.stringify(config));
  const server = await lab.ours({}, { PERSONAL_MCP_HOME: home });
  return Object.assign(server, { history: join(home, "data", "history") });
}

function lookAround(server: Server, folder: string): Promise<string> {
  return server.call("sh_exec", { command: "git status --short", working_dir: folder });
}

async function untilItRuns(server: Server, folder: string): Promise<number> {
  const sent = Date.now();
  const text = await server.call("sh_exec", { command: COMMAND, working_dir: folder });
  return Number(/^\d{13}$/m.exec(text)?.[0]) - sent;
}

async function firstWithoutCheckpoint(lab: Lab, folder: string): Promise<number> {
  await using bare = await serverFor(lab, folder, false);
  await bare.idle();
  return await untilItRuns(bare, folder);
}

async function asRepository(lab: Lab): Promise<string> {
  if (existsSync(join(lab.tree, ".git"))) return lab.tree;
  const cwd = join(lab.work, "repository");
  await run("cp", ["-a", lab.tree, cwd]);
  const identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"];
  await run("git", ["init"], { cwd });
  // That puts the files straight into a pack, as in a clone.
  await run("git", ["-c", "core.bigFileThreshold=1", "-c", "core.compression=1", "add", "--force", "."], {
    cwd,
  });
  await run("git", [...identity, "commit", "--quiet", "-m", "Start"], { cwd });
  await sleep(SETTLING_MS);
  await run("git", ["update-index", "--force-write-index"], { cwd });
  return cwd;
}

/** It borrows the repository's objects and starts from a copy of its index. Returns what takes a snapshot. */
async function shadowOf(folder: string, lab: Lab): Promise<() => Promise<unknown>> {
  const shadow = Deno.makeTempDirSync({ dir: lab.work });
  await run("git", ["init", "--quiet", "--bare", shadow]);
  Deno.writeTextFileSync(join(shadow, "objects/info/alternates"), join(folder, ".git/objects"));
  Deno.copyFileSync(join(folder, ".git/index"), join(shadow, "index"));
  const git = (...args: string[]) =>
    run("git", ["--git-dir", shadow, "--work-tree", folder, ...args], { cwd: folder });
  return () => git("add", "-A").then(() => git("write-tree"));
}

export const checkpointTree: Row = async (lab) => {
  const folder = await asRepository(lab);
  const times = new Map<string, number[]>();
  const note = (name: string, ms: number) => times.getOrInsert(name, []).push(ms);
  let megabytes = 0;
  for (let round = 0; round < lab.rounds; round++) {
    for (const isCold of [true, false]) {
      await using ours = await serverFor(lab, folder, true);
      const snapshot = await shadowOf(folder, lab);
      // Any first command also starts a login shell and inspects the repository.
      const without = isCold ? await firstWithoutCheckpoint(lab, folder) : 0;
      if (!isCold) await lookAround(ours, folder);
      for (const name of isCold ? ["cold"] : ["first", "second", "later"]) {
        await ours.idle();
        const { ms, answer: taken } = await timed(() => untilItRuns(ours, folder));
        await ours.idle();
        note(name, taken - without);
        note(`${name} call`, ms);
        note(`${name} git`, (await timed(snapshot)).ms);
      }
      // A file that is also the repository's is counted there.
      const [, used = ""] = (await run("du", ["-sk", join(folder, ".git"), ours.history])).split("\n");
      megabytes = parseInt(used) / 1024;
    }
  }
  const time = (name: string) => median(times.get(name) ?? []);
  const beside = (work: string, name: string, target: number) => (
    { work, ours: time(name), theirs: time(`${name} git`), against: AGAINST, target }
  );
  return [
    beside(
      "Until the first changing command starts in the tree as a repository, after `git status` and a pause",
      "first",
      1,
    ),
    beside("Time that its first checkpoint adds to a server's very first call", "cold", 1),
    { work: "That whole first call, with the comparison after the command", ours: time("cold call") },
    beside("Until a later one starts", "later", 0.5),
    { work: "Space that its checkpoint takes", ours: megabytes, unit: "MB", target: 50 },
  ];
};

export const checkpointProject: Row = async (lab) => {
  const files = Array.from(
    { length: 1000 },
    (_, n) => [`src/${n % 50}/file${n}.ts`, `// ${n}\n`.repeat(500)],
  );
  const folder = await lab.repository("thousand", Object.fromEntries(files));
  await sleep(SETTLING_MS);
  await using ours = await serverFor(lab, folder, true);
  await using bare = await serverFor(lab, folder, false);
  const snapshot = await shadowOf(folder, lab);
  const [withOne, without, theirs] = await race(
    lab.rounds * 20,
    side(() => untilItRuns(ours, folder), () => true),
    side(() => untilItRuns(bare, folder), () => true),
    side(() => snapshot().then(snapshot), () => true),
  );
  const work = "Checkpoint and comparison, 1,000 files";
  return [{ work, ours: withOne - without, theirs, against: AGAINST }, {
    work: `${work}, added to a command`,
    ours: withOne - without,
    target: 10,
  }];
};
