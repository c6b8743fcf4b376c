/** Work on a whole tree. The other programs are told to look where we look by default, and no further. */
import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { configSchema } from "../../src/config/schema.ts";
import { run } from "../ship/project.ts";
import type { Lab } from "./lab.ts";
import { captured, lines, median, race, type Row, type Side, side, timed } from "./measure.ts";
import type { Server } from "./server.ts";
import { source } from "./small_rows.ts";

/** Rare and common words, phrases, an alternation and classes. Each has under 1,000 matches in Linux. */
const PATTERNS = [
  "kvm_vcpu_kick",
  "tcp_v4_connect",
  "struct \\w+_ratelimit_state",
  "copy_from_user_nmi|strndup_user",
  "should never be called",
  "ext4_[a-z]+_inode_bitmap",
  "zebra",
  "static int .*_hibernate\\(",
  "function isWithin",
  "no such text anywhere",
];
const NAMES = ["*sched*.c", "*ratelimit*.h", "*_kunit*.c", "*policy*.ts", "*hibernate*.c", "*.dtso"];
const max_results = 5000;

const { paths_skip, paths_deny } = configSchema.parse({}).security;
const UNSEEN = [...paths_skip, ...paths_deny.map((pattern) => pattern.replace(/\/\*\*$/, ""))];
const pick = (list: readonly string[], round: number): string => list[round % list.length] ?? "";

/** The first call of a new server. Starting it is not timed. */
export function fresh(start: () => Promise<Server>, make: (server: Server) => Side): Side {
  return async (round) => {
    await using server = await start();
    await server.idle();
    return await make(server)(round);
  };
}

/** A new server that finds no stored index. */
function unindexed(lab: Lab, config?: object): Promise<Server> {
  rmSync(join(lab.home, ".personal-mcp", "data", "index"), { recursive: true, force: true });
  return lab.ours(config);
}

/** Every later call. The first one has been made, and whatever that began in the background is done. */
async function warmed(lab: Lab, make: (server: Server) => Side, config?: object): Promise<Server> {
  const server = await lab.ours(config);
  await make(server)(0);
  await server.idle();
  return server;
}

async function commanderSearch(server: Server, args: Record<string, unknown>): Promise<string> {
  const started = await server.call("start_search", { ...args, includeHidden: true, contextLines: 0 });
  const [sessionId] = captured(started, /session: (\S+)/g);
  while (true) {
    const text = await server.call("get_more_search_results", { sessionId, length: max_results });
    if (text.includes("Status: COMPLETED")) return text;
    await sleep(5);
  }
}

export function searching({ tree: path }: Lab) {
  const places = (text: string) =>
    captured(text, /^(?:📄 )?([^:\n]+:\d+)(?::| -)/gm).map((place) => place.replace(`${path}/`, "")).sort();
  const globs = UNSEEN.map((pattern) => `!${pattern}`);
  const flags = [
    "--hidden",
    "--ignore-case",
    "--line-number",
    "--max-filesize=10M",
    ...globs.map((glob) => `--glob=${glob}`),
  ];
  return {
    ours: (server: Server) =>
      side(
        (round) => server.call("fs_search", { path, pattern: pick(PATTERNS, round), max_results }),
        places,
      ),
    commander: (server: Server) =>
      side(
        (round) =>
          commanderSearch(server, {
            path,
            pattern: pick(PATTERNS, round),
            searchType: "content",
            filePattern: globs.join("|"),
          }),
        places,
      ),
    // It exits with 1 when nothing matches.
    ripgrep: side(
      (round) => new Deno.Command("rg", { args: [...flags, pick(PATTERNS, round), path] }).output(),
      ({ stdout }) => places(new TextDecoder().decode(stdout)),
    ),
  };
}

function finding({ tree: path }: Lab) {
  const flags = [
    "--unrestricted",
    "--glob",
    "--case-sensitive",
    "--type=file",
    ...UNSEEN.map((pattern) => `--exclude=${pattern}`),
  ];
  return {
    ours: (server: Server) =>
      side(
        (round) => server.call("fs_find", { path, pattern: pick(NAMES, round), max_results }),
        (text) => captured(text, /^file {2}(.*?) {2}[\d,]+ B/gm),
      ),
    commander: (server: Server) =>
      side(
        (round) =>
          commanderSearch(server, {
            path,
            pattern: pick(NAMES, round),
            ignoreCase: false,
            earlyTermination: false,
          }),
        (text) => captured(text, /^📁 (.*)/gm),
      ),
    fd: side((round) => run("fdfind", [...flags, pick(NAMES, round), path]), (text) => lines(text).sort()),
  };
}

export const searchFirst: Row = async (lab) => {
  const sides = searching(lab);
  const [ours, theirs, ripgrep] = await race(
    lab.rounds,
    fresh(() => unindexed(lab), sides.ours),
    fresh(() => lab.commander(), sides.commander),
    sides.ripgrep,
  );
  return [
    { work: "Search contents, first call ever", ours, theirs, against: "Desktop Commander", target: 1.2 },
    { work: "The same", ours, theirs: ripgrep, against: "ripgrep" },
  ];
};

export const searchRestart: Row = async (lab) => {
  const sides = searching(lab);
  await (await warmed(lab, sides.ours))[Symbol.asyncDispose]();
  const [ours, theirs] = await race(
    lab.rounds,
    fresh(() => lab.ours(), sides.ours),
    fresh(() => lab.commander(), sides.commander),
  );
  const work = "Search contents, first call after a restart";
  return [{ work, ours, theirs, against: "Desktop Commander", target: 0.7 }];
};

export const searchUnwatched: Row = async (lab) => {
  const sides = searching(lab);
  await using server = await warmed(lab, sides.ours, { search: { watch_files: false } });
  const [ours, theirs] = await race(PATTERNS.length - 1, sides.ours(server), sides.ripgrep);
  return [{
    work: "Search contents, later calls without watches",
    ours,
    theirs,
    against: "ripgrep",
    target: 0.5,
  }];
};

export const searchLater: Row = async (lab) => {
  const sides = searching(lab);
  await using server = await unindexed(lab);
  await sides.ours(server)(0);
  const before = await server.memory();
  const { ms } = await timed(() => server.idle());
  const built = await server.memory();
  const [ours, theirs] = await race(PATTERNS.length - 1, sides.ours(server), sides.ripgrep);
  return [
    { work: "Search contents, later calls, new pattern", ours, theirs, against: "ripgrep", target: 0.5 },
    { work: "Building the index, in the background", ours: ms },
    { work: "Memory that building the index adds", ours: built - before, unit: "MB", target: 150 },
    {
      work: "The same, after ten more searches",
      ours: await server.memory() - before,
      unit: "MB",
      target: 150,
    },
  ];
};

export const findFirst: Row = async (lab) => {
  const sides = finding(lab);
  const [ours, theirs, fd] = await race(
    lab.rounds,
    fresh(() => unindexed(lab), sides.ours),
    fresh(() => lab.commander(), sides.commander),
    sides.fd,
  );
  return [
    { work: "Find by name, first call", ours, theirs, against: "Desktop Commander", target: 0.5 },
    { work: "The same", ours, theirs: fd, against: "fd" },
  ];
};

export const findLater: Row = async (lab) => {
  const sides = finding(lab);
  await using server = await warmed(lab, sides.ours);
  const [ours, theirs] = await race(lab.rounds * 3, sides.ours(server), sides.fd);
  return [{ work: "Find by name, later calls", ours, theirs, against: "fd", target: 0.5 }];
};

export const du = (path: string): Promise<string> => run("du", ["--bytes", "--max-depth=1", path]);

export const usage: Row = async (lab) => {
  const { tree: path } = lab;
  const secrets = paths_deny.filter((pattern) => !pattern.includes(".git")).map((pattern) =>
    pattern.slice(3)
  );
  // du adds the lengths of links, and in older versions of folders, so the total is checked against find's.
  const sizes = await run("find", [
    path,
    "-type",
    "f",
    ...secrets.flatMap((name) => ["!", "-name", name]),
    "-printf",
    "%s\n",
  ]);
  const total = lines(sizes).reduce((sum, size) => sum + Number(size), 0);
  const asking = (server: Server) =>
    side(
      () => server.call("fs_disk_usage", { path }),
      (text) => Number(captured(text, /total ([\d,]+)/g)[0]?.replaceAll(",", "")),
    );
  const native = side(() => du(path), () => total);
  const [first, duFirst] = await race(lab.rounds, fresh(() => lab.ours(), asking), native);
  await using server = await warmed(lab, asking);
  const [later, duLater] = await race(lab.rounds * 2, asking(server), native);
  return [
    { work: "Disk usage, first call", ours: first, theirs: duFirst, against: "du", target: 1.5 },
    { work: "Disk usage, later calls", ours: later, theirs: duLater, against: "du", target: 0.5 },
  ];
};

export const duplicates: Row = async (lab) => {
  const { tree: path } = lab;
  const groups = (text: string, file: RegExp) =>
    text.split("\n\n").map((group) => captured(group, file).join()).filter(Boolean).sort();
  const unseen = [".git", ...paths_skip].map((name) => `--ext-filter=nostr:${join("/", name, "/")}`);
  const [ours, theirs] = await race(
    lab.rounds,
    fresh(
      () => lab.ours(),
      (server) =>
        side(
          () => server.call("fs_find_duplicates", { path, recursive: true }),
          (text) => groups(text, /^ {4}[^:]+: (.*)/gm),
        ),
    ),
    side(() => run("jdupes", ["--recurse", "--quiet", ...unseen, path]), (text) => groups(text, /^(\/.*)/gm)),
  );
  return [{ work: "Duplicates, first call", ours, theirs, against: "jdupes", target: 1 }];
};

async function slowestReadDuringSearch(lab: Lab, path: string): Promise<number> {
  await using server = await unindexed(lab);
  await server.call("fs_read", { path });
  let searched = false;
  const search = searching(lab).ours(server)(0).finally(() => searched = true);
  const times = [];
  do {
    times.push((await timed(() => server.call("fs_read", { path }))).ms);
    await sleep(10);
  } while (!searched);
  await search;
  return Math.max(...times);
}

export const readDuringSearch: Row = async (lab) => {
  const path = lab.write("meanwhile.ts", source(5000));
  const slowest = [];
  for (let round = 0; round < lab.rounds; round++) {
    slowest.push(await slowestReadDuringSearch(lab, path));
  }
  return [{ work: "Slowest small read during a first search", ours: median(slowest), target: 20 }];
};
