/**
 * Writes files that a feature manages itself, such as the portal's project file, as part of an approved plan.
 * They may be closed to tools or lie outside the allowed folders, and may hold a key. So each folder gets a
 * runtime of its own, whose workers reach only that folder and whose history is a scratch one that keeps no content.
 */
import { join } from "node:path";
import { sha256 } from "../base/digest.ts";
import { Failure } from "../base/failure.ts";
import { Call } from "../gate/call.ts";
import { removes, writes } from "../gate/path_effects.ts";
import { Runtime } from "../gate/runtime.ts";
import { lstatIfExists } from "../platform/real_path.ts";
import { ChangeExecutor } from "./executor.ts";
import { planFileChange } from "./file_change.ts";
import type { FileStep } from "./file_step.ts";
import { setMode } from "./jobs/disk.ts";

const OWNER_ONLY = 0o600;

class FolderRuntimes {
  readonly #runtimes = new Map<string, Runtime>();

  constructor(private readonly parent: Runtime) {}

  for(folder: string): Runtime {
    const { settings, settings: { config, locations, pathRules } } = this.parent;
    const history = this.parent.service(ChangeExecutor).stagingFolder();
    const runtime = this.#runtimes.get(folder) ?? new Runtime(
      {
        ...settings,
        readOnly: false,
        config: { ...config, history: { ...config.history, max_bytes: 0 } },
        locations: { ...locations, history, database: join(history, "store.db") },
        pathRules: { ...pathRules, roots: [folder], readonly: [], state: [], deny: [], credentials: [] },
      },
      new Map(),
      "cli",
    );
    this.#runtimes.set(folder, runtime);
    return runtime;
  }

  async close(): Promise<void> {
    for (const runtime of this.#runtimes.values()) {
      await runtime.close();
      await Deno.remove(runtime.settings.locations.history, { recursive: true });
    }
  }
}

/** `folder` is a real path that the caller has checked. `files` gives texts by relative name; undefined deletes. */
export async function writePrivateFiles(
  { server, tool, caller: { principal } }: Call,
  folder: string,
  files: ReadonlyMap<string, string | undefined>,
): Promise<void> {
  const call = new Call(server.service(FolderRuntimes).for(folder), tool, { principal });
  const steps: FileStep[] = [];
  const texts: string[] = [];
  for (const [name, text] of files) {
    const named = join(folder, name);
    const path = await call.check(writes(named));
    if (path !== named) throw new Failure("refused", `${named} leads elsewhere through a link.`);
    const existing = lstatIfExists(path);
    if (text !== undefined) {
      // A replaced file keeps its mode, and one that was written by hand may be readable by others.
      if (existing?.isFile && (existing.mode ?? 0) & 0o077) setMode(path, OWNER_ONLY);
      if (existing?.isFile && (await call.job("read.info", { path })).sha256 === sha256(text)) continue;
      steps.push({ op: "place", path, staged: `${texts.push(text) - 1}` });
    } else if (existing) steps.push({ op: "delete", path: await call.check(removes(path)), folder: false });
  }
  const plan = await planFileChange(call, {
    title: `Write in ${folder}`,
    steps,
    async stage(staging) {
      for (const [i, text] of texts.entries()) {
        await Deno.writeTextFile(join(staging, `${i}`), text, { mode: OWNER_ONLY });
      }
    },
    report: () => "",
  });
  await plan.apply();
}
