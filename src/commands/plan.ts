/** What the person is shown of a command, and what their answer covers. */
import type { ApprovalNeed, Preview } from "../approval/request.ts";
import type { Coverage } from "../changes/checkpoints/checkpoints.ts";
import type { Call } from "../gate/call.ts";
import type { Output, Plan } from "../gate/tool.ts";
import type { ExaminedCommand } from "./check.ts";
import { checkpointsOf, type Recording, scopeOf } from "./checkpoint.ts";
import { describeFinding, reasonsFor } from "./verdicts/verdict.ts";

export function describeConfinement({ unconfined, needs }: ExaminedCommand): string {
  if (unconfined !== undefined) {
    return `Unconfined: it can read and change all that you can, your keys included. ${unconfined}`;
  }
  return needs.mode === "inspect"
    ? "Confined: it reads the allowed folders, writes nothing and has no network."
    : "Confined: it changes only the allowed folders and tool caches, sees the project's .env, and has the network.";
}

function previewOf(command: ExaminedCommand, title: string, coverage: Coverage | undefined): Preview {
  const { verdict, folder, shell, needs, unconfined, text } = command;
  const details = [`Folder: ${folder}`, `Shell: ${shell.name}`];
  const confinement = describeConfinement(command);
  if (verdict.level === "read-only") {
    return { title, body: text, details: [...details, "It is read-only, and needs no approval."] };
  }
  const raised = verdict.findings.filter(({ level, reading }) => level === "ask" && reading).map(
    describeFinding,
  );
  const [tracked] = needs.tracked;
  return {
    title,
    body: text,
    details: [
      ...details,
      ...unconfined ? [] : [confinement],
      ...coverage?.covered.length && !coverage.gap
        ? [`Only what it changes in ${coverage.covered.join(", ")} can be undone.`]
        : [],
      ...verdict.level === "once" ? reasonsFor(verdict) : [],
      ...raised,
    ],
    warnings: [
      ...unconfined ? [confinement] : [],
      ...tracked && !unconfined ? [`It can read denied files that git tracks, such as ${tracked}.`] : [],
      ...coverage?.gap ? [`This cannot be undone: ${coverage.gap}.`] : [],
    ],
  };
}

function approvalOf(
  { verdict, text, folder, shell, needs, unconfined }: ExaminedCommand,
  coverage: Coverage | undefined,
): ApprovalNeed | undefined {
  if (verdict.level === "read-only" || verdict.level === "trusted") return undefined;
  const asking = verdict.findings.filter(({ level }) => level === "ask");
  // A grant that was given before git tracked a denied file was given without that warning.
  const exposure = needs.tracked.length > 0 ? ` [denied files tracked: ${needs.tracked.length}]` : "";
  const subjects = [...new Set(asking.flatMap(({ subject }) => subject ? subject + exposure : []))];
  const lead = unconfined === undefined ? "" : "unconfined ";
  const { projects, programs, mode } = needs;
  return {
    operation: "execute",
    resources: [text],
    basis: JSON.stringify([
      folder,
      shell.path,
      programs,
      projects,
      mode,
      unconfined,
      reasonsFor(verdict),
      !coverage?.gap,
    ]),
    session: verdict.level === "once" || coverage?.gap ? undefined : {
      label: `${lead}${subjects.map((subject) => `\`${subject}\``).join(", ")} in ${projects.join(", ")}`,
      scopes: projects.flatMap((project) =>
        subjects.map((subject) => ({ folder: project, subject, unconfined: unconfined !== undefined }))
      ),
    },
  };
}

/** `start` is given the recording of a command that can write, and must see to it that it is ended. */
export async function planCommand(
  command: ExaminedCommand,
  { title, call }: { title: string; call: Call },
  start: (recording: Recording | undefined) => Promise<Output>,
): Promise<Plan> {
  const scope = scopeOf(command, call);
  const checkpoints = scope && await checkpointsOf(call);
  const coverage = scope && await checkpoints?.coverage(scope);
  const approval = approvalOf(command, coverage);
  return {
    preview: previewOf(command, title, coverage),
    approval,
    async apply() {
      const recording = scope && coverage && await checkpoints?.begin(call, command.text, scope, coverage);
      if (coverage?.gap && !approval) call.note(`This cannot be undone: ${coverage.gap}.`);
      return await start(recording);
    },
  };
}
