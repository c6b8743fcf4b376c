/** A service: the background processes of this server, and the orphans of earlier ones. */
import { setTimeout as sleep } from "node:timers/promises";
import { LOCAL } from "../base/principal.ts";
import { type Call, NotApplied } from "../gate/call.ts";
import type { Runtime } from "../gate/runtime.ts";
import { jsonOutput, type Plan } from "../gate/tool.ts";
import { endTree, isStillRunning } from "../platform/processes.ts";
import { Child, outliving } from "../processes/child.ts";
import { describeImport } from "../store/python/import.ts";
import type { CheckedCommand } from "./check.ts";
import { changesSoFar, type Recording } from "./checkpoint.ts";
import { findById, SHORT_ID } from "./ids.ts";
import { noteBlocking, type Ready, readyToStart } from "./launch.ts";
import { outputRedactor } from "./output_redactor.ts";
import { planCommand } from "./plan.ts";
import { whileReporting } from "./progress.ts";
import { type SpawnRecord, SpawnRecords } from "./spawn_records.ts";
import { RecentLines, RING_LINES } from "./terminal/recent_lines.ts";

/** How many processes that have ended can still be read. */
const ENDED_KEPT = 20;

interface Started {
  readonly checked: CheckedCommand;
  readonly ready: Ready;
  readonly recording: Recording | undefined;
  readonly child: Child;
  readonly output: RecentLines;
  /** Nobody asked for it to outlive the server. */
  readonly adopted?: boolean;
}

interface Spawned extends SpawnRecord, Started {
  status: "running" | "exited" | "killed";
  ended?: { readonly code: number; readonly at: number };
}

export class Background {
  readonly #records: SpawnRecords;
  readonly #own = new Set<Spawned>();
  #closed = false;

  constructor(private readonly runtime: Runtime) {
    this.#records = new SpawnRecords(runtime.store);
    const report = this.#records.importPython(LOCAL, runtime.recordRedactor);
    if (report) runtime.log.write("INFO", describeImport(report));
  }

  plan(command: CheckedCommand, call: Call): Promise<Plan> {
    this.#requireRoom(call);
    return planCommand(command, { title: "Start a background process", call }, async (recording) => {
      try {
        return await this.#start(command, recording, call);
      } catch (error) {
        await recording?.end();
        throw error;
      }
    });
  }

  /** Takes over a command that has outlasted its call. Returns its id, or undefined if there is no room. */
  adopt(started: Started, call: Call): string | undefined {
    return this.#hasRoom(call)
      ? this.#add({ ...started, adopted: true }, call).id.slice(0, SHORT_ID)
      : undefined;
  }

  async read(
    id: string,
    { count, seconds }: { count: number; seconds: number },
    call: Call,
  ): Promise<string> {
    const found = await this.#find(id, call);
    if (!("child" in found)) {
      return `[status: orphaned, pid=${found.pid}]\nIts output went to the server that started it.`;
    }
    if (seconds > 0 && !found.ended) {
      const done = new AbortController();
      const signal = AbortSignal.any([done.signal, call.signal]);
      await whileReporting(
        call,
        () => Promise.race([found.child.exited, sleep(seconds * 1000, 0, { signal })]),
      )
        .finally(() => done.abort());
    }
    const { text, more } = found.output.last(count || RING_LINES, await outputRedactor(found.checked, call));
    await found.ready.requireStillMasked();
    if (more) {
      call.note(`Earlier output is left out. The last ${RING_LINES} lines are kept; n: 0 gives them all.`);
    }
    const code = found.status === "exited" ? found.ended?.code : undefined;
    if (code) noteBlocking(found.checked, text, call);
    const ending = code === undefined ? "" : `\nExit code: ${code}`;
    const shown = `[status: ${found.status}, pid=${found.pid}]\n${text || "(no output)"}${ending}`;
    return shown + await changesSoFar(found.recording, found.checked);
  }

  async kill(id: string, call: Call): Promise<string> {
    const found = await this.#find(id, call);
    const name = `${found.id.slice(0, SHORT_ID)} (pid=${found.pid})`;
    const killed = `Killed ${name} and its children.`;
    if ("child" in found) {
      const outcome = found.ended ? `${name} had already ended.` : killed;
      if (!found.ended) {
        found.status = "killed";
        await found.child.end();
      }
      await found.recording?.end();
      return outcome + await changesSoFar(found.recording, found.checked);
    }
    await endTree(found.pid);
    this.#records.remove(found.id);
    return killed;
  }

  async list(call: Call): Promise<object[]> {
    const named = ({ id, pid, command }: SpawnRecord) => ({ spawn_id: id.slice(0, SHORT_ID), pid, command });
    const own = this.#ownedBy(call).map((each) => ({
      ...named(each),
      status: each.status,
      uptime_seconds: Math.round(((each.ended?.at ?? Date.now()) - each.started_at) / 1000),
    }));
    const orphans = (await this.#orphans(call)).map((each) => ({
      ...named(each),
      status: "orphaned",
      note: `owner pid ${each.owner_pid} no longer running -- use sh_spawn_kill to stop it`,
    }));
    return [...own, ...orphans];
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#own].map(({ child, adopted }) => adopted ? child.end() : child.abandon()));
  }

  async #start(checked: CheckedCommand, recording: Recording | undefined, call: Call): Promise<string> {
    await outputRedactor(checked, call);
    const ready = await readyToStart(checked, { lifetime: "background" }, call);
    this.#requireRoom(call);
    const output = new RecentLines();
    const child = new Child(
      outliving(ready.launch),
      (chunk) => output.push(chunk),
      (chunk) => output.push(chunk),
    );
    recording?.detach();
    const record = this.#add({ checked, ready, recording, child, output }, call);
    const offline =
      checked.unconfined === undefined && checked.needs.mode === "work" && !checked.needs.network
        ? " It is offline: a server that others must reach needs network: true."
        : "";
    const message = `Spawned ${
      record.id.slice(0, SHORT_ID)
    } (pid=${child.pid}). Read it with sh_spawn_read.${offline}`;
    return jsonOutput({ spawn_id: record.id, pid: child.pid, message });
  }

  #add(started: Started, call: Call): SpawnRecord {
    const { child, checked } = started;
    const record: SpawnRecord = {
      id: crypto.randomUUID(),
      pid: child.pid,
      started_at: Date.now(),
      server_id: this.runtime.serverId,
      owner_pid: Deno.pid,
      principal: call.caller.principal,
      command: this.runtime.recordRedactor.redact(checked.text),
    };
    const spawned: Spawned = { ...record, ...started, status: "running" };
    this.#own.add(spawned);
    // A record that cannot be removed now is dropped when a later server finds its process gone.
    child.exited.then((code) => this.#ended(spawned, code)).catch(() => {});
    this.#records.add(record);
    return record;
  }

  #ended(spawned: Spawned, code: number): void {
    spawned.recording?.end();
    spawned.ended = { code, at: Date.now() };
    if (spawned.status === "running") spawned.status = "exited";
    for (const old of [...this.#own].filter(({ ended }) => ended).slice(0, -ENDED_KEPT)) {
      this.#own.delete(old);
    }
    if (!this.#closed) this.#records.remove(spawned.id);
  }

  #hasRoom({ config }: Call): boolean {
    return [...this.#own].filter(({ ended }) => !ended).length < config.shell.max_spawns;
  }

  #requireRoom(call: Call): void {
    if (this.#hasRoom(call)) return;
    throw new NotApplied(
      "limit",
      `${call.config.shell.max_spawns} background processes are running (shell.max_spawns). End one with sh_spawn_kill.`,
    );
  }

  #ownedBy({ caller }: Call): Spawned[] {
    return [...this.#own].filter(({ principal }) => principal === caller.principal);
  }

  async #find(id: string, call: Call): Promise<Spawned | SpawnRecord> {
    const own = this.#ownedBy(call);
    return findById(
      own.some((each) => each.id.startsWith(id)) ? own : await this.#orphans(call),
      id,
      "sh_spawn_list",
    );
  }

  /** Forgets those that have ended, and so those whose pid now belongs to another process. */
  async #orphans({ caller }: Call): Promise<SpawnRecord[]> {
    const records = this.#records.ownerless(caller.principal);
    const alive = await Promise.all(records.map(({ pid, started_at }) => isStillRunning(pid, started_at)));
    records.forEach(({ id }, i) => alive[i] || this.#records.remove(id));
    return records.filter((_, i) => alive[i]);
  }
}
