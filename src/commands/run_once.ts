/** Runs a command within one call. What is still running when the call must return becomes a background process. */
import { AdvanceCheckpoints } from "../changes/checkpoints/advance_checkpoints.ts";
import type { Call } from "../gate/call.ts";
import type { Output, Plan } from "../gate/tool.ts";
import { CappedOutput } from "../processes/capped_output.ts";
import { Child, type Finished } from "../processes/child.ts";
import { describeRun } from "../processes/report.ts";
import type { CheckedCommand } from "./check.ts";
import { changesSoFar, type Recording } from "./checkpoint.ts";
import { JobsLeft, startsJobs } from "./jobs_left.ts";
import { noteBlocking, readyToStart } from "./launch.ts";
import { outputRedactor } from "./output_redactor.ts";
import { planCommand } from "./plan.ts";
import { noteProcessTools } from "./process_tools.ts";
import { whileReporting } from "./progress.ts";
import { RecentLines } from "./terminal/recent_lines.ts";

/** A job that the line has just killed needs a moment to go. */
const JOBS_GRACE_MS = 300;

export interface Waiting {
  readonly seconds: number;
  /** After that time it goes on in the background, instead of being ended. */
  readonly goesOn?: boolean;
  readonly recording?: Recording;
}

export function planRun(command: CheckedCommand, waiting: Waiting, call: Call): Promise<Plan> {
  return planCommand(command, { title: "Run a command", call }, async (recording) => {
    let output: Awaited<ReturnType<typeof runOnce>> | undefined;
    try {
      output = await runOnce(command, { ...waiting, recording }, call);
    } finally {
      if (!output?.goesOn) await recording?.end();
    }
    const text = output.text + await changesSoFar(recording, command);
    if (output.goesOn) recording?.detach();
    return { text, failed: output.failed };
  });
}

export async function runOnce(
  command: CheckedCommand,
  { seconds, goesOn, recording }: Waiting,
  call: Call,
): Promise<Exclude<Output, string> & { goesOn?: boolean }> {
  const redactor = await outputRedactor(command, call);
  const jobs = startsJobs(command) && command.shell.dialect === "bash" && call.tool === "sh_exec"
    ? new JobsLeft()
    : undefined;
  const ready = await readyToStart(command, { lifetime: "call", around: jobs?.around }, call);
  call.signal.throwIfAborted();

  const { max_output_bytes } = call.config.shell;
  const [stdout, stderr] = [new CappedOutput(max_output_bytes), new CappedOutput(max_output_bytes)];
  const recent = goesOn || jobs ? new RecentLines() : undefined;
  const interruption = Promise.withResolvers<"timeout" | "cancelled" | "jobs">();
  const timers = [setTimeout(interruption.resolve, seconds * 1000, "timeout")];
  const into = (stream: CappedOutput) => (chunk: Uint8Array) => {
    const text = stream === stderr && jobs ? jobs.strip(chunk) : chunk;
    if (text !== chunk) timers.push(setTimeout(interruption.resolve, JOBS_GRACE_MS, "jobs"));
    stream.push(text);
    recent?.push(text);
  };
  const cancel = () => interruption.resolve("cancelled");
  call.signal.addEventListener("abort", cancel);
  let child: Child, outcome;
  try {
    child = new Child(ready.launch, into(stdout), into(stderr));
    outcome = await whileReporting(call, () => Promise.race([child.exited, interruption.promise]));
  } finally {
    timers.forEach(clearTimeout);
    call.signal.removeEventListener("abort", cancel);
  }

  const mayStay = outcome === "jobs" || (outcome === "timeout" && goesOn);
  const id = mayStay && recent
    ? call.server.service((await import("./background.ts")).Background)
      .adopt({ checked: command, ready, recording, child, output: recent }, call)
    : undefined;
  if (id === undefined) await child.end();
  await ready.requireStillMasked();
  if (!recording) call.server.service(AdvanceCheckpoints).expect(command.needs.projects[0] ?? command.folder);
  const stopped: Finished["stopped"] = outcome === "timeout" || outcome === "cancelled" ? outcome : undefined;
  const code = jobs?.code ?? (id === undefined ? await child.exited : 0);
  const output = describeRun({ code, stopped, stdout, stderr }, seconds, redactor);
  noteBlocking(command, output.text, call);
  if (command.unconfined === undefined) noteProcessTools(command.verdict.findings, call);

  if (id === undefined) {
    if (mayStay) {
      call.note("It could not go on in the background, which is full (shell.max_spawns), so it was ended.");
    } else if (outcome === "timeout") call.note("Give a longer timeout, or start it with sh_spawn.");
    else if (jobs?.code === undefined && mayHaveLeftJobs(command)) {
      call.note(
        "Whatever it left running with & was ended when its shell exited. To keep a process, use sh_spawn.",
      );
    }
    return output;
  }
  const next = `spawn_id ${id}. Follow it with sh_spawn_read, or end it with sh_spawn_kill.`;
  if (outcome === "jobs") {
    call.note(`What it started with & goes on in the background, as ${next}`);
    return { ...output, goesOn: true };
  }
  const heading = `Still running after ${seconds}s. It goes on in the background, as ${next}`;
  return { text: output.text.replace(/^.*/, heading), goesOn: true };
}

/** A job that a subshell started, or that was disowned, is not among those that the shell waits for. */
function mayHaveLeftJobs(command: CheckedCommand): boolean {
  const programs = command.verdict.findings.map((finding) => finding.command?.program ?? "");
  return startsJobs(command) && !programs.some((program) => /^(wait|p?kill)$/.test(program));
}
