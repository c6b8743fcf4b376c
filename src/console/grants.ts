/** One answer can leave a grant for each of several folders. The person sees, and revokes, them as one. */
import { type Grant, Grants } from "../approval/grants.ts";
import type { Store } from "../store/store.ts";
import type { GrantView } from "./protocol.ts";
import { nameOf } from "./wording.ts";

/** The grants of one answer end at the same moment. A row's own id is no name for it: SQLite uses it again. */
export function grantsByAnswer(store: Store): Map<string, Grant[]> {
  return Map.groupBy(new Grants(store).active(), (grant) => `${grant.server_id}-${grant.expires_at}`);
}

export function grantView(id: string, grants: readonly Grant[]): GrantView {
  const each = (value: (grant: Grant) => string) => [...new Set(grants.map(value))].filter(Boolean);
  const [{ operation, principal, given_at, expires_at }] = grants as [Grant];
  return {
    id,
    operation,
    folders: each(({ folder }) => folder),
    subject: each(({ subject, unconfined }) => unconfined ? `unconfined ${subject}` : subject).join(", "),
    holder: `Held by ${nameOf(principal)}`,
    givenAt: given_at,
    expiresAt: expires_at,
  };
}
