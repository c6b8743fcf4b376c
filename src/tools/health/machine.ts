import { statfs } from "node:fs/promises";
import * as z from "zod";
import { asFailure, Failure } from "../../base/failure.ts";
import { byteSize, visibleLine } from "../../base/wording.ts";
import { loadSettings } from "../../config/load.ts";
import type { Call } from "../../gate/call.ts";
import { reads } from "../../gate/path_effects.ts";
import { defineTool, jsonOutput } from "../../gate/tool.ts";
import { outputOf } from "../../platform/programs.ts";
import { VERSION } from "../../platform/self.ts";
import { memory, parseProcessListing, processListing } from "../../platform/system_load.ts";
import { findHelper } from "../../processes/helper_program.ts";
import { separatedList } from "../separated_list.ts";
import { auditTotals, percent, rounded } from "./figures.ts";

const gigabytes = (bytes: number): number => rounded(bytes / 1024 ** 3, 2);

/** As `df` counts: what is reserved for the system is neither used nor free. */
async function diskOf(path: string): Promise<Record<string, number | string>> {
  try {
    const { bsize, blocks, bfree, bavail } = await statfs(path);
    const used = blocks - bfree;
    return {
      total_gb: gigabytes(blocks * bsize),
      used_gb: gigabytes(used * bsize),
      free_gb: gigabytes(bavail * bsize),
      used_pct: percent(used, used + bavail),
    };
  } catch (error) {
    return { error: asFailure(error, `measure ${path}`).message };
  }
}

/** Of the file as it is now, which may have been edited since the server started. */
function configState({ server: { settings } }: Call): object {
  try {
    return { config_valid: true, config_warnings: loadSettings(settings.overrides, settings.host).warnings };
  } catch (error) {
    return { config_valid: false, config_error: asFailure(error).message };
  }
}

export const healthCheck = defineTool({
  name: "health_check",
  description: "The health of this machine and server.",
  manual: "`disk` is the one that holds the home folder.",
  impact: "read",
  input: {},
  async run(_, _args, call) {
    const { total, free } = memory();
    return jsonOutput({
      timestamp: new Date().toISOString(),
      version: VERSION,
      platform: `${Deno.build.os} ${Deno.osRelease()} ${Deno.build.arch}`,
      hostname: Deno.hostname(),
      uptime_seconds: Deno.osUptime(),
      disk: await diskOf(call.server.settings.host.home),
      memory: { total_gb: gigabytes(total), free_gb: gigabytes(free), free_pct: percent(free, total) },
      ...configState(call),
      audit: auditTotals(call),
    });
  },
});

export const healthDisk = defineTool({
  name: "health_disk",
  description: "Disk size and free space.",
  manual: "`paths` may also be one text, with `;` between them.",
  impact: "read",
  input: { paths: separatedList(";").optional().describe("Default: the allowed folders") },
  effects: ({ paths = [] }) =>
    paths.map((path) => ({
      path,
      real: reads(path).orFailure(),
    })),
  async run(named, _, call) {
    const wanted = named.length > 0 ? named : call.paths.rules.roots.map((path) => ({ path, real: path }));
    for (const { path, real } of named) call.outcomes.set(path, real instanceof Failure ? real : undefined);
    const disks = await Promise.all(
      wanted.map(async ({ path, real }) =>
        [path, real instanceof Failure ? { error: real.message } : await diskOf(real)] as const
      ),
    );
    return { text: jsonOutput(Object.fromEntries(disks)), failed: disks.some(([, disk]) => "error" in disk) };
  },
});

export const healthProcesses = defineTool({
  name: "health_processes",
  description: "The processes that use the most CPU.",
  manual: "Names only, never command lines. On Linux the share is averaged over a process's life, and on " +
    "Windows it is the seconds used so far.",
  impact: "read",
  input: { top: z.int().min(1).default(10) },
  async run(_, { top }, { server }) {
    const { program, args, cpuUnit } = processListing(server.settings.host.os);
    const found = await findHelper(program, server);
    const listing = found &&
      await outputOf(found.program, args, { env: { ...found.env, LC_ALL: "C" }, timeoutMs: 30_000 });
    if (!listing) {
      throw new Failure("system", `Cannot list processes: ${program} ${found ? "failed" : "was not found"}.`);
    }
    const line = (name: string, ...cells: unknown[]) =>
      `${cells.map((cell) => `${cell}`.padStart(9)).join(" ")}  ${name}`;
    return [
      line("Name", "PID", cpuUnit, "Memory"),
      ...parseProcessListing(listing).slice(0, top).map(({ pid, name, cpu, memoryBytes }) =>
        line(visibleLine(name), pid, cpu, byteSize(memoryBytes))
      ),
    ].join("\n");
  },
});
