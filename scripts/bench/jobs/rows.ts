/** Whole jobs through each server: calls, bytes to the model, and time. */
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { run } from "../../ship/project.ts";
import type { Lab } from "../lab.ts";
import { type Figure, median, type Row, timed } from "../measure.ts";
import type { Server } from "../server.ts";
import { documents } from "./documents.ts";
import { explore } from "./explore.ts";
import { type Job, type RecordedCall, Session } from "./job.ts";
import { rename } from "./rename.ts";

const SERVERS = ["ours", "filesystem", "commander"] as const;
const PEERS = { filesystem: "server-filesystem", commander: "Desktop Commander" };
const TARGET = 0.5;

type ServerName = typeof SERVERS[number];

interface Attempt {
  readonly startMs: number;
  readonly listBytes: number;
  readonly calls: readonly RecordedCall[];
  readonly callsBeforeLastPart: number;
}

type Attempts = Record<ServerName, Attempt[]>;

const total = (calls: readonly RecordedCall[], key: "ms" | "bytes"): number =>
  calls.reduce((sum, call) => sum + call[key], 0);

const MEASURES: readonly (Pick<Figure, "work" | "unit" | "target"> & { of(attempt: Attempt): number })[] = [
  { work: "calls", unit: "", of: ({ calls }) => calls.length },
  { work: "bytes of tool list and instructions", unit: "", of: ({ listBytes }) => listBytes },
  { work: "bytes of results", unit: "", of: ({ calls }) => total(calls, "bytes") },
  { work: "bytes in all", unit: "", target: TARGET, of: (it) => it.listBytes + total(it.calls, "bytes") },
  { work: "time without start-up", of: ({ calls }) => total(calls, "ms") },
  { work: "time in all", target: TARGET, of: ({ startMs, calls }) => startMs + total(calls, "ms") },
];

/** Hosts keep a tool's annotations, title and output schema to themselves. */
function listBytes({ introduction: { instructions, tools } }: Server): number {
  const shown = tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  return Buffer.byteLength(instructions + JSON.stringify(shown));
}

/** A new server on a new copy of the input, so that nothing is cached but the disk. */
async function attempt(lab: Lab, job: Job, name: ServerName): Promise<Attempt> {
  const parent = Deno.makeTempDirSync({ dir: lab.work });
  const folder = join(parent, "files");
  await job.prepare(folder);
  // Or the first server to sync a file would wait for the whole copy.
  await run("sync", ["--file-system", folder]);
  const defaults = { security: { paths_allow: [lab.work] } };
  const { ms: startMs, answer: server } = await timed(() =>
    name === "ours" ? lab.ours(defaults) : lab[name]()
  );
  const session = new Session(server, folder);
  const answer = await job.routes[name](session).finally(() => server[Symbol.asyncDispose]());
  await job.check(folder, answer, name === "filesystem" && job.filesystemOnly !== undefined).catch(
    (error) => {
      throw new Error(`${job.name} went wrong through ${name}: ${error.message}`);
    },
  );
  Deno.removeSync(parent, { recursive: true });
  const { calls, callsBeforeLastPart } = session;
  return { startMs, listBytes: listBytes(server), calls, callsBeforeLastPart };
}

/** Each measure against each peer. The target is set against the best peer that did the whole job. */
function compared(title: string, job: Job, attemptsOf: (name: ServerName) => Attempt[]): Figure[] {
  return MEASURES.flatMap(({ work, unit, target, of }) => {
    const value = (name: ServerName) => median(attemptsOf(name).map(of));
    const best = !job.filesystemOnly && value("filesystem") < value("commander") ? "filesystem" : "commander";
    return (["filesystem", "commander"] as const).map((peer) => ({
      work: `${title}: ${work}`,
      unit,
      ours: value("ours"),
      theirs: value(peer),
      against: PEERS[peer] +
        (peer === "filesystem" && job.filesystemOnly ? `, ${job.filesystemOnly} only` : ""),
      target: peer === best ? target : undefined,
    }));
  });
}

function timeByTool(job: Job, ours: readonly Attempt[]): Figure[] {
  return [...new Set(ours[0]?.calls.map(({ tool }) => tool))].map((name) => ({
    work: `${job.name}: time in ${name}`,
    ours: median(ours.map(({ calls }) => total(calls.filter(({ tool }) => tool === name), "ms"))),
  }));
}

export async function jobFigures(lab: Lab, job: Job): Promise<Figure[]> {
  const attempts: Attempts = { ours: [], filesystem: [], commander: [] };
  // Round 0 only warms the caches.
  for (let round = 0; round <= lab.rounds; round++) {
    for (const name of round % 2 ? SERVERS.toReversed() : SERVERS) {
      const result = await attempt(lab, job, name);
      if (round > 0) attempts[name].push(result);
    }
  }
  // A round in which Desktop Commander had to be asked again is not its best route.
  const fewest = Math.min(...attempts.commander.map(({ calls }) => calls.length));
  attempts.commander = attempts.commander.filter(({ calls }) => calls.length === fewest);
  const shortened = (name: ServerName) =>
    attempts[name].map((it) => ({ ...it, calls: it.calls.slice(0, it.callsBeforeLastPart) }));
  return [
    ...compared(job.name, job, (name) => attempts[name]),
    ...timeByTool(job, attempts.ours),
    ...job.shortened ? compared(job.shortened, job, shortened) : [],
  ];
}

export const jobs: Row = async (lab) => [
  ...await jobFigures(lab, explore),
  ...await jobFigures(lab, rename),
  ...await jobFigures(lab, await documents(Deno.makeTempDirSync({ dir: lab.work }))),
];
