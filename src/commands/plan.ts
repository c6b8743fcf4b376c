/** What the person is shown of a command, and what their answer covers. */
import type { ApprovalNeed, Preview } from "../approval/request.ts";
import type { Plan } from "../gate/tool.ts";
import type { ExaminedCommand } from "./check.ts";
import { describeFinding, reasonsFor } from "./verdicts/verdict.ts";

export function describeConfinement({ unconfined, needs }: ExaminedCommand): string {
  if (unconfined !== undefined) {
    return `Unconfined: it can read and change all that you can, your keys included. ${unconfined}`;
  }
  return needs.mode === "inspect"
    ? "Confined: it reads the allowed folders, writes nothing and has no network."
    : "Confined: it changes only the allowed folders and tool caches, sees the project's .env, and has the network.";
}

function previewOf(command: ExaminedCommand, title: string): Preview {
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
      ...verdict.level === "once" ? reasonsFor(verdict) : [],
      ...raised,
    ],
    warnings: [
      ...unconfined ? [confinement] : [],
      ...tracked && !unconfined ? [`It can read denied files that git tracks, such as ${tracked}.`] : [],
      ...needs.mode === "inspect" && !unconfined ? [] : ["What a command does cannot be undone."],
    ],
  };
}

function approvalOf(
  { verdict, text, folder, shell, needs, unconfined }: ExaminedCommand,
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
    basis: JSON.stringify([folder, shell.path, programs, projects, mode, unconfined, reasonsFor(verdict)]),
    session: verdict.level === "once" ? undefined : {
      label: `${lead}${subjects.map((subject) => `\`${subject}\``).join(", ")} in ${projects.join(", ")}`,
      scopes: projects.flatMap((project) =>
        subjects.map((subject) => ({ folder: project, subject, unconfined: unconfined !== undefined }))
      ),
    },
  };
}

export function planCommand(command: ExaminedCommand, title: string, apply: Plan["apply"]): Plan {
  return { preview: previewOf(command, title), approval: approvalOf(command), apply };
}
