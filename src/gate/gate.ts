/**
 * The one pipeline that every call passes through:
 * parse → check effects → plan → approval → apply → redact and cap → audit.
 */
import { Buffer } from "node:buffer";
import { setTimeout as delay } from "node:timers/promises";
import { closest, distance } from "fastest-levenshtein";
import type { Caller } from "../approval/caller.ts";
import { Channels, type Question } from "../approval/channels.ts";
import { asFailure, Failure, orUndefined } from "../base/failure.ts";
import { isJsonObject } from "../base/json.ts";
import { RateLimiter } from "../policy/rate_limit.ts";
import { scanNotice } from "../policy/redactor.ts";
import type { Outcome } from "../store/audit.ts";
import { auditedArguments, auditedText } from "../store/audit_summary.ts";
import { ArgumentParser } from "./arguments.ts";
import { Call } from "./call.ts";
import { ChangeRun, type Progress } from "./change_run.ts";
import { checkEffects, effectsIn } from "./effect.ts";
import { bytesOfLines, CUT_NOTICE_BYTES, Overflow } from "./overflow.ts";
import type { Runtime } from "./runtime.ts";
import type { Media, Output, Tool } from "./tool.ts";

const MIN_NOTE_BYTES = 1500;
/** How long background work gives way to a call that has a job, and to one that may only be waiting. */
const GIVE_WAY_MS = { working: 2000, other: 100 };

export interface CallResult {
  readonly outcome: Outcome;
  readonly isError: boolean;
  readonly text: string;
  /** The notes on a result that is JSON, which would not parse with them after it. Other text ends with its own. */
  readonly remarks?: string;
  readonly media: readonly Media[];
  /** Put this to the person, then repeat the call with their `Caller.answer`. */
  readonly ask?: Question;
}

/** What the audit row needs, filled in as the call proceeds. */
interface Trace {
  readonly at: number;
  readonly started: number;
  readonly given: unknown;
  tool?: Tool;
  args?: Record<string, unknown>;
  change?: ChangeRun;
  failure?: Failure;
}

function errorText({ kind, message, verbatim }: Failure): string {
  if (verbatim) return message;
  return kind === "internal" ? `Error: personal-mcp failed unexpectedly: ${message}` : `Error: ${message}`;
}

function withRemarks(text: string, remarks: string): Pick<CallResult, "text" | "remarks"> {
  if (remarks === "") return { text };
  const isJson = /^\s*[[{]/.test(text) && orUndefined(() => JSON.parse(text)) !== undefined;
  return isJson ? { text, remarks } : { text: `${text}\n${remarks}` };
}

function outcomeOf({ stage, ...progress }: Progress): Outcome {
  if (stage !== "done") return stage === "ask" ? "pending" : stage;
  return "output" in progress && typeof progress.output === "object" && progress.output.failed
    ? "failed"
    : "ok";
}

export class Gate {
  readonly #parser = new ArgumentParser();
  readonly #rate = new RateLimiter();
  /** The calls in flight, and when each began. */
  readonly #running = new Map<Promise<unknown>, { call: Call; started: number }>();

  constructor(private readonly runtime: Runtime) {}

  /** Never throws: a failure is a result too. */
  call(name: string, args: unknown, caller: Caller): Promise<CallResult> {
    const call = new Call(this.runtime, name, caller);
    const result = this.#call(call, args).finally(() => this.#running.delete(result));
    this.#running.set(result, { call, started: performance.now() });
    return result;
  }

  /** Lets calls in flight reach the audit before the store closes. */
  async close(): Promise<void> {
    await Promise.all(this.#running.keys());
  }

  get isIdle(): boolean {
    return this.#running.size === 0;
  }

  /** For background work: waits for the calls in flight, unless they have proved to be long ones. */
  async giveWay(): Promise<void> {
    const waits = [...this.#running].map(([result, { call, started }]) => {
      const ms = started + GIVE_WAY_MS[call.isWorking ? "working" : "other"] - performance.now();
      return ms > 0 && Promise.race([result, delay(ms, undefined, { ref: false })]);
    });
    await Promise.all(waits);
  }

  async #call(call: Call, given: unknown): Promise<CallResult> {
    const trace: Trace = { at: Date.now(), started: performance.now(), given };
    let result: CallResult;
    try {
      const progress = await this.#run(call, trace);
      result = this.#result(call, outcomeOf(progress), "output" in progress ? progress.output : "");
      if (progress.stage === "ask") result = { ...result, ask: progress.question };
    } catch (error) {
      const failure = trace.failure = asFailure(error);
      if (failure.kind === "internal" && error instanceof Error) {
        this.runtime.log.write("ERROR", `${call.tool}: ${error.stack}`);
      }
      result = this.#result(call, failure.kind, errorText(failure));
    }
    try {
      this.#record(call, trace, result.outcome);
      return result;
    } catch (error) {
      const remark = `[This call could not be recorded: ${asFailure(error).message}]`;
      return { ...result, ...withRemarks(result.text, [result.remarks, remark].filter(Boolean).join("\n")) };
    }
  }

  #record(call: Call, { at, started, given, tool, args, change, failure }: Trace, outcome: Outcome): void {
    const { recordRedactor: redactor, audit, log } = this.runtime;
    const duration_ms = Math.round((performance.now() - started) * 1000) / 1000;
    // Arguments that did not parse could hold anything under any name.
    const kept = args ?? { invalid: isJsonObject(given) ? Object.keys(given) : [] };
    // Only the first line, since later ones may quote a file.
    const detail = failure ? auditedText(failure.message.split("\n", 1).join(), redactor) : null;
    const name = tool?.name ?? auditedText(call.tool, redactor);
    const batch = call.outcomes.audited(outcome, redactor);
    const entry = () => ({
      at,
      pid: Deno.pid,
      principal: call.caller.principal,
      tool: name,
      args: auditedArguments(kept, tool?.unaudited ?? [], redactor),
      outcome,
      detail: outcome === "pending" ? change?.ticketId ?? null : detail,
      ...batch,
      approval: change?.permit?.source ?? null,
      duration_ms,
    });
    // A read has changed nothing, so its answer need not wait for its row.
    if (outcome === "ok" && !batch && tool?.impact === "read") audit.appendSoon(entry);
    else audit.append(entry());
    if (detail !== null) log.write("WARNING", `${name} ${outcome}: ${detail}`);
  }

  async #run(call: Call, trace: Trace): Promise<Progress> {
    const tool = trace.tool = this.runtime.tools.get(call.tool);
    if (tool === undefined) throw this.#noSuchTool(call.tool);
    const args = trace.args = this.#parser.parse(tool, trace.given);
    const effects = tool.effects?.(args);
    // An answer continues a call that was counted when it asked.
    const isNew = "run" in tool || !this.runtime.service(Channels).awaits(call);
    if (isNew && !tool.unlimited) this.#limitRate(call, effects);
    if ("run" in tool) {
      return { stage: "done", output: await tool.run(await checkEffects(effects, call), args, call) };
    }
    trace.change = new ChangeRun(call, {
      args,
      timeLimit: () => tool.timeLimit?.(args, call),
      async prepare() {
        const checked = await checkEffects(effects, call);
        return () => tool.plan(checked, args, call);
      },
    });
    return trace.change.run();
  }

  #noSuchTool(asked: string): Failure {
    const name = asked.slice(0, 64);
    const nearest = closest(name, [...this.runtime.tools.keys()]);
    const hint = this.runtime.settings.readOnly
      ? "This server is read-only."
      : distance(name, nearest) <= 2
      ? `Did you mean ${nearest}?`
      : "Its group may be switched off.";
    return new Failure("input", `There is no tool ${name} here. ${hint}`);
  }

  #limitRate({ config, caller }: Call, effects: unknown): void {
    const limit = config.security.rate_limit_commands_per_minute;
    if (limit === 0) return;
    for (const kind of new Set(effectsIn(effects).map((effect) => effect.kind))) {
      const wait = this.#rate.take(`${caller.principal} ${kind}`, limit);
      if (wait === 0) continue;
      throw new Failure(
        "limit",
        `Rate limit exceeded: ${limit} ${kind} calls a minute (security.rate_limit_commands_per_minute). Try again in ${wait} s.`,
        { verbatim: true },
      );
    }
  }

  /** The one exit for output. */
  #result(call: Call, outcome: Outcome, output: Output): CallResult {
    const { redactor } = this.runtime;
    const { text, media = [], scanned } = typeof output === "string" ? { text: output } : output;
    const redacted = text === scanned ? text : redactor.redact(text);
    const notes = [...call.notes].map((note) => `[${redactor.redact(note)}]`).join("\n");
    const cap = (text: string, bytes: number) =>
      call.caller.uncapped
        ? text
        : this.runtime.service(Overflow).cap(text, bytes - CUT_NOTICE_BYTES, call.caller.principal);
    const most = call.maxOutputBytes;
    // Notes are capped on their own, so that a long result cannot push them out.
    const remarks = [
      notes && cap(notes, Math.max(MIN_NOTE_BYTES, most - Buffer.byteLength(redacted) - MIN_NOTE_BYTES)),
      outcome !== "pending" && scanNotice(redacted),
    ].filter(Boolean).join("\n");
    const body = cap(
      redacted,
      Math.min(
        most - Buffer.byteLength(remarks),
        bytesOfLines(redacted, call.caller.maxLines) + CUT_NOTICE_BYTES,
      ),
    );
    return {
      outcome,
      isError: outcome !== "ok" && outcome !== "dry_run",
      ...withRemarks(body, remarks),
      media,
    };
  }
}
