/** What answering `session` to a command would cover, or why it must be approved each time. */
import { type ApprovalNeed, CONTAINED, type Scope } from "../approval/request.ts";
import type { ExaminedCommand } from "./check.ts";
import { describeReach } from "./reach.ts";
import { grantingOf } from "./verdicts/reach_grants.ts";
import { type CommandLists, describeFinding, type Finding, reasonsFor } from "./verdicts/verdict.ts";

export interface Offer {
  readonly session?: ApprovalNeed["session"];
  /** Why there is none. */
  readonly reasons: readonly string[];
}

const quoted = (subjects: readonly string[]): string =>
  [...new Set(subjects)].map((subject) => `\`${subject}\``).join(", ");

export function offerFor(command: ExaminedCommand, lists: CommandLists): Offer {
  const { verdict, needs, unconfined, contained, exposed } = command;
  const { projects } = needs;
  const asking = verdict.findings.filter(({ level }) => level === "ask" || level === "once");
  // A grant that was given before git tracked a denied file was given without that warning.
  const exposure = exposed.length > 0 ? ` [denied files tracked: ${exposed.length}]` : "";
  const offer = (what: string, scopes: readonly Omit<Scope, "folder">[]): Offer => ({
    reasons: [],
    session: {
      label: `${what} in ${projects.join(", ")}`,
      scopes: projects.flatMap((folder) => scopes.map((scope) => ({ ...scope, folder }))),
    },
  });
  const subjectsOf = (findings: readonly Finding[]) => findings.flatMap(({ subject }) => subject ?? []);

  if (contained) {
    const firm = asking.filter(({ firm }) => firm);
    const reasons = firm.filter(({ level }) => level === "once").map(describeFinding);
    if (reasons.length > 0) return { reasons };
    const subjects = subjectsOf(firm);
    return offer(
      `all undoable edits and offline commands${subjects.length > 0 ? `, and ${quoted(subjects)},` : ""}`,
      [CONTAINED, ...subjects].map((subject) => ({ subject: subject + exposure })),
    );
  }
  if (unconfined !== undefined || needs.mode === "inspect") {
    if (verdict.level === "once") return { reasons: reasonsFor(verdict) };
    const subjects = subjectsOf(asking);
    return offer(
      `${unconfined === undefined ? "" : "unconfined "}${
        quoted(subjects.map((subject) => subject + exposure))
      }`,
      subjects.map((subject) => ({ subject: subject + exposure, unconfined: unconfined !== undefined })),
    );
  }

  const reach = describeReach(needs);
  const parts = asking.map((finding) => ({ finding, ...grantingOf(finding, lists, needs.secrets) }));
  const reasons = parts.flatMap((part) =>
    "eachTime" in part ? describeFinding({ ...part.finding, why: part.eachTime }) : []
  );
  if (reasons.length > 0) return { reasons: [...new Set(reasons)].slice(0, 5) };
  const granted = parts.filter((part) => "subjects" in part);
  // The network alone may not ride on the grant for contained commands, whatever uses it.
  const mayLean = !needs.secrets && needs.others.length === 0 && granted.some(({ local }) => !local);
  return offer(
    `${quoted(granted.flatMap(({ subjects }) => subjects))} with ${reach}`,
    granted.flatMap(({ subjects, local }) =>
      subjects.map((subject) => ({
        subject: `${subject} with ${reach}${exposure}`,
        orSubject: local && mayLean ? CONTAINED + exposure : undefined,
      }))
    ),
  );
}
