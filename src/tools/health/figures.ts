import { LOCAL } from "../../base/principal.ts";
import type { Call } from "../../gate/call.ts";
import type { AuditFilter } from "../../store/audit.ts";

export const rounded = (value: number, digits: number): number => Number(value.toFixed(digits));

export const percent = (part: number, whole: number): number =>
  whole === 0 ? 0 : rounded(100 * part / whole, 1);

/** A client that came over HTTP sees only its own calls. */
export function visibleTo({ caller: { principal } }: Call): AuditFilter {
  return principal === LOCAL ? {} : { principal };
}

export function auditTotals(call: Call): { total_operations: number; failed: number } {
  const { audit } = call.server;
  return {
    total_operations: audit.count(visibleTo(call)),
    failed: audit.count({ ...visibleTo(call), outcome: "error" }),
  };
}
