import { randomId } from "../../base/digest.ts";
import { Failure } from "../../base/failure.ts";
import { type Call, NotApplied } from "../../gate/call.ts";
import type { Output, Plan } from "../../gate/tool.ts";
import { CappedOutput } from "../../processes/capped_output.ts";
import type { CheckedCommand } from "../check.ts";
import { changesSoFar, type Recording } from "../checkpoint.ts";
import { checkCommand } from "../effect.ts";
import { startingFolder } from "../folders.ts";
import { checkInput, planInput } from "../input.ts";
import { noteBlocking } from "../launch.ts";
import { planCommand } from "../plan.ts";
import { outputRedactor } from "../output_redactor.ts";
import { whileReporting } from "../progress.ts";
import { noteProcessTools } from "../process_tools.ts";
import type { ReachRequest } from "../reach.ts";
import type { CarriedState } from "../shells/carried_state.ts";
import type { Shell } from "../shells/shell.ts";
import { type SessionCommand, startCommand } from "./session_command.ts";

const RECENT_COMMANDS = 20;
const INTERRUPT_SECONDS = 3;

/** A new command and the number of those before it, or a line for the one that is running. */
export type Sent =
  | { readonly command: CheckedCommand; readonly after: number }
  | { readonly line: string; readonly into: string };

interface Opening {
  readonly shell: Shell;
  readonly principal: string;
  readonly folder: string;
  readonly idleSeconds: number;
}

export class Session {
  readonly id = randomId("ses");
  readonly shell: Shell;
  readonly principal: string;
  readonly idleSeconds: number;
  recent: string[] = [];
  commandCount = 0;
  closed = false;
  readonly #openedAt = Date.now();
  readonly #firstFolder: string;
  #state: CarriedState;
  /** The command that is running, or whose end has not been reported yet. */
  #current: SessionCommand | undefined;
  #starting: Promise<unknown> | undefined;
  #idleTimer: ReturnType<typeof setTimeout> | undefined;

  constructor({ shell, principal, folder, idleSeconds }: Opening) {
    [this.shell, this.principal, this.idleSeconds] = [shell, principal, idleSeconds];
    this.#firstFolder = folder;
    this.#state = { folder, exported: {}, locals: {} };
    this.#keepOpen();
  }

  get folder(): string {
    return this.#state.folder;
  }
  get uptimeSeconds(): number {
    return Math.round((Date.now() - this.#openedAt) / 1000);
  }
  get running(): string | undefined {
    return this.#active?.checked.text;
  }
  get #active(): SessionCommand | undefined {
    return this.#current?.process.code === undefined ? this.#current : undefined;
  }

  async check(
    { command, working_dir, network, secrets, writes }:
      & { command: string; working_dir?: string }
      & ReachRequest,
    call: Call,
  ): Promise<Sent> {
    this.#keepOpen();
    await this.#starting;
    const active = this.#active;
    if (active) {
      if (working_dir === undefined) {
        return { line: checkInput(command, active.checked, call), into: active.id };
      }
      throw new Failure(
        "conflict",
        `\`${active.checked.text}\` is still running. Interrupt it, or wait for it.`,
      );
    }
    await this.#current?.outcome;
    const after = this.commandCount;
    const { exported, locals } = this.#state;
    const variables = { ...locals, ...exported };
    const request = {
      command,
      working_dir: working_dir ?? this.#usableFolder(call),
      shell: this.shell.name,
      variables,
      network,
      secrets,
      writes,
      background: true,
    };
    return { command: await checkCommand(call, request), after };
  }

  plan(sent: Sent, seconds: number, call: Call): Plan | Promise<Plan> {
    const overtaken = () => new NotApplied("conflict", "The session has moved on. Read it, and send again.");
    if ("command" in sent) {
      return planCommand(sent.command, { title: "Run a command in a session", call }, async (recording) => {
        if (this.commandCount === sent.after && !this.closed) {
          return this.#run(sent.command, recording, seconds, call);
        }
        await recording?.end();
        throw overtaken();
      });
    }
    const current = this.#current;
    if (current?.id !== sent.into) throw overtaken();
    const apply = async () => {
      await current.recording?.attend();
      if (this.#active !== current) throw overtaken();
      call.note("This was typed into the program that was still running, not run as a command.");
      current.process.type(`${sent.line.replaceAll("\n", "\r")}\r`);
      return this.read(seconds, call);
    };
    return planInput(sent.line, current, { call, apply });
  }

  async read(seconds: number, call: Call): Promise<Exclude<Output, string>> {
    this.#keepOpen(seconds);
    const current = this.#current;
    if (current === undefined) return { text: "(no output)" };
    const redactor = await outputRedactor(current.checked, call);
    const status = await whileReporting(call, () => current.process.settle(seconds * 1000, call.signal));
    this.#keepOpen();
    // Its result will not be delivered, so the output stays for the next reading.
    if (call.signal.aborted) current.recording?.detach();
    call.signal.throwIfAborted();
    if (this.#current !== current) return { text: "(no output)" };
    const capped = new CappedOutput(call.config.shell.max_output_bytes);
    capped.push(new TextEncoder().encode(current.process.screen.take(redactor)));
    const text = capped.text(call.server.redactor) || "(no output)";
    if (status === "exited") this.#current = undefined;
    await current.requireStillMasked();
    const changes = await changesSoFar(current.recording, current.checked);
    if (status === "waiting") {
      return { text: `${text}${changes}\n[Waiting for input: answer with sh_session_send.]` };
    }
    if (status === "running") {
      return { text: `${text}${changes}\n[Still running: use sh_session_read or sh_session_interrupt.]` };
    }
    current.process.screen.close();
    const { code } = await current.outcome;
    if (code !== 0) noteBlocking(current.checked, text, call);
    return { text: `${text}\nExit code: ${code}${changes}`, failed: code !== 0 };
  }

  async interrupt(call: Call): Promise<string> {
    const active = this.#active;
    active?.process.type("\x03");
    const { text } = await this.read(INTERRUPT_SECONDS, call);
    return `${active ? "Sent Ctrl+C." : "Nothing was running."}\n${text}`;
  }

  async close(): Promise<void> {
    this.closed = true;
    clearTimeout(this.#idleTimer);
    await this.#starting;
    const current = this.#current;
    await current?.process.end();
    await current?.outcome;
  }

  async #run(
    command: CheckedCommand,
    recording: Recording | undefined,
    seconds: number,
    call: Call,
  ): Promise<Output> {
    this.commandCount++;
    this.recent = [...this.recent, command.text].slice(-RECENT_COMMANDS);
    const starting = this.#start(command, recording, call);
    this.#starting = starting.catch(() => {});
    const earlier = await starting;
    const { text, failed } = await this.read(seconds, call);
    if (command.unconfined === undefined) noteProcessTools(command.verdict.findings, call);
    return { text: earlier + text, failed };
  }

  /** Returns what the command before it printed that nobody has read, marked as such. */
  async #start(command: CheckedCommand, recording: Recording | undefined, call: Call): Promise<string> {
    const unread = this.#current && (await this.read(0, call).catch(async (error) => {
      await recording?.end();
      throw error;
    })).text;
    this.#state = { ...this.#state, folder: command.folder };
    const started = await startCommand(command, { state: this.#state, recording }, call);
    const outcome = started.outcome.then((ended) => {
      this.#state = ended.state ?? this.#state;
      return ended;
    });
    this.#current = { ...started, outcome };
    return unread ? `[The previous command]\n${unread}\n[This command]\n` : "";
  }

  /** A command may have left the session outside the allowed folders, or removed its folder. */
  #usableFolder(call: Call): string {
    try {
      return startingFolder(call.paths, this.folder);
    } catch {
      call.note(`The session cannot stay in ${this.folder}, so it is back in ${this.#firstFolder}.`);
      return this.#firstFolder;
    }
  }

  #keepOpen(busySeconds = 0): void {
    clearTimeout(this.#idleTimer);
    if (this.closed) return;
    this.#idleTimer = setTimeout(
      () => void this.close(),
      Math.min(this.idleSeconds + busySeconds, 2e6) * 1000,
    );
  }
}
