/** One command of a session: a shell process on a terminal, started from the state that the last one left. */
import { join } from "node:path";
import type { Call } from "../../gate/call.ts";
import { OS } from "../../platform/host.ts";
import type { Environment } from "../../platform/programs.ts";
import type { CheckedCommand } from "../check.ts";
import type { Recording } from "../checkpoint.ts";
import { Confinement } from "../confinement/confinement.ts";
import { type Ready, readyToStart } from "../launch.ts";
import { outputRedactor } from "../output_redactor.ts";
import { type CarriedState, carrierFor, isVariableName, stateIn } from "../shells/carried_state.ts";
import { TerminalProcess } from "../terminal/terminal.ts";
import type { Script } from "../verdicts/script.ts";

const MAX_STATE_BYTES = 4 * 1024 * 1024;
const DECLARING = /^(read|declare|typeset|readonly|export|unset)$/;

export interface SessionCommand extends Pick<Ready, "requireStillMasked"> {
  readonly id: string;
  readonly checked: CheckedCommand;
  readonly process: TerminalProcess;
  readonly recording: Recording | undefined;
  /** `state` is missing if the shell was ended before it could save any. */
  readonly outcome: Promise<{ code: number; state?: CarriedState }>;
}

function assignedNames({ steps }: Script): string[] {
  return steps.flatMap((step) => {
    if (step.type === "assignment") return step.exported ? [] : [step.name];
    if (step.type !== "command" || !DECLARING.test(step.command.name.text)) return [];
    return step.command.args.map(({ prefix }) => prefix.split("=", 1)[0] ?? "");
  }).filter(isVariableName);
}

function withChanges(env: Environment, { exported }: CarriedState): Environment {
  return Object.fromEntries(
    Object.entries({ ...env, ...exported }).filter((entry): entry is [string, string] =>
      entry[1] !== undefined
    ),
  );
}

export async function startCommand(
  checked: CheckedCommand,
  { state, recording }: { state: CarriedState; recording: Recording | undefined },
  call: Call,
): Promise<SessionCommand> {
  const { dialect } = checked.shell;
  const carrier = carrierFor(dialect);
  const locals = [...new Set([...Object.keys(state.locals), ...assignedNames(checked.script)])];
  const folder = checked.unconfined === undefined
    ? call.server.service(Confinement).scratch.privateFolder()
    : Deno.realPathSync(Deno.makeTempDirSync({ prefix: "personal-mcp-" }));
  const discard = () =>
    Promise.all([recording?.end(), Deno.remove(folder, { recursive: true }).catch(() => {})]);
  try {
    await outputRedactor(checked, call);
    const file = join(folder, "state");
    // Through a file rather than the environment, where LD_PRELOAD would reach the confining program itself.
    Deno.writeTextFileSync(file, `${carrier.restoring(state)}\n`, { mode: 0o600 });
    const around = (command: string) => carrier.around(command, file, locals);
    const { launch, requireStillMasked } = await readyToStart(checked, {
      lifetime: "terminal",
      own: [file],
      around,
    }, call);
    const process = await TerminalProcess.start(
      dialect === "cmd" ? { ...launch, env: withChanges(launch.env, state) } : launch,
    );
    const outcome = process.exited.then((code) => {
      const dump = carrier.read(savedIn(file));
      return { code: dump.code ?? code, state: stateIn(dump, launch.env, OS === "windows") };
    }).finally(discard);
    return { id: crypto.randomUUID(), checked, process, recording, outcome, requireStillMasked };
  } catch (error) {
    await discard();
    throw error;
  }
}

function savedIn(file: string): string {
  try {
    const { isFile, size } = Deno.lstatSync(file);
    return isFile && size <= MAX_STATE_BYTES ? Deno.readTextFileSync(file) : "";
  } catch {
    return "";
  }
}
