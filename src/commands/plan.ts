/** What the person is shown of a command, and what their answer covers. */
import type { ApprovalNeed, Preview } from "../approval/request.ts";
import type { Coverage } from "../changes/checkpoints/checkpoints.ts";
import type { Call } from "../gate/call.ts";
import type { Output, Plan } from "../gate/tool.ts";
import type { ExaminedCommand } from "./check.ts";
import { checkpointsOf, type Recording, scopeOf } from "./checkpoint.ts";
import { guardAutorunFiles } from "./held/watching.ts";
import { describeReach } from "./reach.ts";
import { wholeRemovals } from "./removals.ts";
import { type Offer, offerFor } from "./session_offer.ts";
import { describeFinding } from "./verdicts/verdict.ts";

export function describeConfinement({ unconfined, needs, contained, verdict }: ExaminedCommand): string {
  if (unconfined !== undefined) {
    return `Unconfined: it can read and change all that you can, your keys included. ${unconfined}`;
  }
  if (needs.mode === "inspect") {
    return "Confined: it reads the allowed folders, writes nothing and has no network.";
  }
  if (contained) return "Contained: it is offline, sees no secret file and changes only this project.";
  const changes = verdict.level === "trusted" ? "the allowed folders" : "this project";
  const reach = describeReach(needs);
  return `Confined: it changes ${changes}${reach && `, and gets ${reach}`}.`;
}

interface Planned {
  readonly title: string;
  readonly coverage: Coverage | undefined;
  readonly offer: Offer;
}

function previewOf(command: ExaminedCommand, { title, coverage, offer }: Planned): Preview {
  const { verdict, folder, shell, needs, unconfined, text, contained } = command;
  const details = [`Folder: ${folder}`, `Shell: ${shell.name}`];
  const confinement = describeConfinement(command);
  if (verdict.level === "read-only") {
    return { title, body: text, details: [...details, "It is read-only, and needs no approval."] };
  }
  const raised = verdict.findings
    .filter(({ level, reading, firm }) => level === "ask" && reading && (firm || !contained))
    .map(describeFinding);
  const [tracked] = command.exposed;
  const reach = unconfined === undefined ? describeReach(needs) : "";
  return {
    // A small form is sure to show the title.
    title: reach ? `${title} with ${reach}` : title,
    body: text,
    details: [
      ...details,
      ...unconfined || (contained && coverage?.gap) ? [] : [confinement],
      ...coverage?.covered.length && !coverage.gap
        ? [`${contained ? "What" : "Only what"} it changes in ${coverage.covered.join(", ")} can be undone.`]
        : [],
      ...offer.reasons,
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
  { coverage, offer }: Planned,
): ApprovalNeed | undefined {
  if (verdict.level === "read-only" || verdict.level === "trusted") return undefined;
  const { projects, programs, mode, network, secrets, writes } = needs;
  return {
    operation: "execute",
    resources: [text],
    basis: JSON.stringify([
      [folder, shell.path, programs, projects],
      [mode, unconfined, network, secrets, writes],
      [offer, !coverage?.gap],
    ]),
    session: coverage?.gap ? undefined : offer.session,
  };
}

/** `start` is given the recording of a command that can write, and must see to it that it is ended. */
export async function planCommand(
  command: ExaminedCommand,
  { title, call }: { title: string; call: Call },
  start: (recording: Recording | undefined) => Promise<Output>,
): Promise<Plan> {
  // A removal that could not be done whole fails before the person is asked.
  await wholeRemovals(command, call);
  const scope = scopeOf(command, call);
  const checkpoints = scope && await checkpointsOf(call);
  const coverage = scope && await checkpoints?.coverage(scope, call);
  const planned = { title, coverage, offer: offerFor(command, call.config.security.commands) };
  const approval = approvalOf(command, planned);
  return {
    preview: previewOf(command, planned),
    approval,
    async apply() {
      const recording = scope && coverage && await checkpoints?.begin(call, command.text, scope, coverage);
      if (recording) await guardAutorunFiles(command, recording, call);
      if (coverage?.gap && !approval) call.note(`This cannot be undone: ${coverage.gap}.`);
      return await start(recording);
    },
  };
}
