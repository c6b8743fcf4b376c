/** Start-up and everyday calls. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { run } from "../ship/project.ts";
import type { Lab } from "./lab.ts";
import { captured, lines, median, race, type Row, type Side, side, timed } from "./measure.ts";
import type { Server } from "./server.ts";

const against = "server-filesystem";
/** A quick call is repeated this many times as often as a slow one. */
const QUICK = 40;
const REPOSITORIES = 50;

/** Source-like text of about `bytes` bytes, with no two lines alike. */
export function source(bytes: number): string {
  return Array.from(
    { length: bytes / 50 },
    (_, i) => `export const value${i} = compute(${i}, "some text");\n`,
  ).join("");
}

export const start: Row = async (lab) => {
  const starting = (launch: () => Promise<Server>) => side(launch, (server) => server[Symbol.asyncDispose]());
  const [ours, theirs] = await race(
    lab.rounds * 3,
    starting(() => lab.ours()),
    starting(() => lab.filesystem()),
  );
  return [{ work: "Start to tool list", ours, theirs, against, target: 0.5 }];
};

/** Both servers' memory when they are idle, before and after a read. */
async function memoryAroundRead(lab: Lab, path: string): Promise<{ ours: number; theirs: number }[]> {
  await using ours = await lab.ours();
  await using theirs = await lab.filesystem();
  const sizes = async () => {
    await sleep(2000);
    return { ours: await ours.memory(), theirs: await theirs.memory() };
  };
  const idle = await sizes();
  assert.equal(await ours.call("fs_read", { path }), await theirs.call("read_text_file", { path }));
  return [idle, await sizes()];
}

export const memory: Row = async (lab) => {
  const path = lab.write("memory.ts", source(5000));
  // As in a race, the first round only warms the caches. Here that is Deno's cache of compiled code.
  await memoryAroundRead(lab, path);
  const rounds: { ours: number; theirs: number }[][] = [];
  while (rounds.length < lab.rounds) rounds.push(await memoryAroundRead(lab, path));
  return ["Idle memory", "Idle memory after one read"].map((work, i) => {
    const size = (who: "ours" | "theirs") => median(rounds.map((round) => round[i]?.[who] ?? NaN));
    return { work, ours: size("ours"), theirs: size("theirs"), against, unit: "MB", target: 1 };
  });
};

/** The time that a server's reading tool takes for a 5 KB file, and the peer's. */
export async function raceToRead(
  lab: Lab,
  launch: () => Promise<Server>,
  tool: string,
): Promise<[number, number]> {
  const path = lab.write("small.ts", source(5000));
  await using server = await launch();
  await using peer = await lab.filesystem();
  return await race(
    lab.rounds * QUICK,
    side(() => server.call(tool, { path }), String),
    side(() => peer.call("read_text_file", { path }), String),
  );
}

export const read: Row = async (lab) => {
  const [ours, theirs] = await raceToRead(lab, () => lab.ours(), "fs_read");
  return [{ work: "Read a 5 KB file", ours, theirs, against, target: 0.75 }];
};

export const terminal: Row = async (lab) => {
  const text = source(5000);
  const path = lab.write("terminal.ts", text);
  const [ours] = await race(
    lab.rounds * 3,
    side(() => lab.atTerminal("fs_read", { path }), (printed) => assert.equal(printed.trim(), text.trim())),
  );
  return [{ work: "Read a 5 KB file with `personal-mcp call`, from start to exit", ours }];
};

export const list: Row = async (lab) => {
  const path = [join(lab.tree, "include", "linux")].find(existsSync) ?? lab.tree;
  const files = (text: string) => captured(text, /^\[FILE\] (.*?) +[\d.]+ [KMGT]?B$/gm);
  await using server = await lab.ours();
  await using peer = await lab.filesystem();
  const [ours, theirs] = await race(
    lab.rounds * QUICK / 4,
    side(() => server.call("fs_list_with_sizes", { path }), files),
    side(() => peer.call("list_directory_with_sizes", { path }), files),
  );
  return [{ work: "List a large folder with sizes", ours, theirs, against, target: 0.5 }];
};

export const edit: Row = async (lab) => {
  const text = `${source(40_000)}// round 0;\n${source(40_000)}`;
  const folder = await lab.repository("edited", { "ours.ts": text, "theirs.ts": text });
  await using server = await lab.ours();
  await using peer = await lab.filesystem();
  const editing = (name: string, call: (path: string, from: string, to: string) => Promise<string>): Side => {
    const path = join(folder, name);
    return side(
      (round) => call(path, `round ${round};`, `round ${round + 1};`),
      () => Deno.readTextFileSync(path),
    );
  };
  const [ours, theirs] = await race(
    lab.rounds * QUICK / 2,
    editing("ours.ts", (path, old_str, new_str) => server.call("fs_edit", { path, old_str, new_str })),
    editing(
      "theirs.ts",
      (path, oldText, newText) => peer.call("edit_file", { path, edits: [{ oldText, newText }] }),
    ),
  );
  assert.equal(server.prompts, 1);
  const syncs = [];
  for (let i = 0; i < QUICK; i++) {
    using file = Deno.openSync(lab.write(`synced/${i}`, text));
    syncs.push((await timed(() => file.syncDataSync())).ms);
  }
  return [
    { work: "Edit an 80 KB file under a session grant", ours, theirs, against },
    {
      work: "The same, allowing for our fsync",
      ours,
      theirs: theirs + median(syncs),
      against: `${against} + one fsync`,
      target: 0.9,
    },
  ];
};

export const git: Row = async (lab) => {
  const files = Object.fromEntries(Array.from({ length: 40 }, (_, i) => [`src/${i}.ts`, source(2000)]));
  const folders: string[] = [];
  for (let i = 0; i < REPOSITORIES; i++) {
    folders.push(await lab.repository(`repositories/r${i}`, files));
    if (i % 5 === 0) lab.write(`repositories/r${i}/src/0.ts`, "changed");
  }
  // Until its files are a second old, git reads them all at every status.
  await sleep(1100);
  const loop = 'for folder; do echo "#$folder"; git -C "$folder" status --porcelain; done';
  await using server = await lab.ours();
  const [ours, theirs] = await race(
    lab.rounds * 2,
    side(
      () => server.call("project_git_status", { path: join(lab.work, "repositories") }),
      (text) =>
        lines(text).filter((line) => /\d+ uncommitted/.test(line)).map((line) => /\br\d+\b/.exec(line)?.[0])
          .sort(),
    ),
    side(
      () => run("sh", ["-c", loop, "sh", ...folders]),
      (text) => captured(text, /^#(.*)\n M/gm).map((path) => basename(path)),
    ),
  );
  return [{
    work: `Git status of ${REPOSITORIES} repositories`,
    ours,
    theirs,
    against: "a loop of git status",
    target: 0.6,
  }];
};
