/** A project's access scope: the sets of tools that may be used in it. */
import { Failure, orUndefined } from "../../../base/failure.ts";
import type { Call } from "../../../gate/call.ts";
import { KIND_NAMES, kindOf } from "../records/kinds.ts";
import { Connections } from "./portal.ts";
import { SCOPE_SETS, type ScopeSet } from "./project.ts";

/** The tools that work on any kind of record must not reach what the scope leaves out. */
function setOfKind(resource: unknown): ScopeSet | undefined {
  const kind = KIND_NAMES.map(kindOf).find(({ name }) => name === resource);
  if (kind?.domain !== "admin") return undefined;
  return kind.path.startsWith("/auth/") ? "users" : "config";
}

export function requireInScope(call: Call, set: string, { resource }: Record<string, unknown>): void {
  // A project file that cannot be read stops every tool that would reach the portal, with the reason.
  const project = orUndefined(() => call.server.service(Connections).project());
  const closed = project?.file.tools?.disable?.find((name) => name === set || name === setOfKind(resource));
  if (closed === undefined) return;
  throw new Failure(
    "refused",
    `This project's access scope leaves out ${SCOPE_SETS[closed]}. ` +
      "Only the person can change that, in the form that configure_project opens.",
  );
}
