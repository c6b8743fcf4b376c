/** Rows from the portal, and statistics for each column. */
import { listAt, numberOf, valueAt } from "../../../base/json.ts";
import { namesSecret } from "../../../policy/json_secrets.ts";
import { PortalError } from "../connection/client.ts";
import type { Portal } from "../connection/portal.ts";

const COMMON_VALUES = 10;

export interface Table {
  readonly columns: readonly { readonly name: string; readonly type: unknown }[];
  readonly rows: readonly (readonly unknown[])[];
}

/** Masks secrets first, so that a column's minimum or most common value cannot reveal one. */
export function tableOf(portal: Portal, result: unknown): Table {
  if (!Array.isArray(valueAt(result, "data"))) {
    throw new PortalError("system", "The portal's reply has no rows.", false);
  }
  const columns = listAt(result, "columns").map((column) => ({
    name: `${valueAt(column, "name")}`,
    type: valueAt(column, "type"),
  }));
  const scanning = portal.call.config.security.secret_scanning_enabled;
  const secret = columns.map(({ name }) => scanning && namesSecret(name));
  const rows = listAt(result, "data").map((row) =>
    (Array.isArray(row) ? row : columns.map(({ name }) => valueAt(row, name)))
      .map((cell, i) => secret[i] && cell !== null ? portal.secrets.mask(JSON.stringify(cell)) : cell)
  );
  return { columns, rows };
}

export function profileOf({ columns, rows }: Table, distinctCap: number): object[] {
  return columns.map(({ name, type }, i) => {
    const values = rows.map((row) => row[i]).filter((value) => value !== null && value !== undefined);
    const groups = [...Map.groupBy(values, (value) => JSON.stringify(value)).values()];
    // Databases send exact decimals as text, which must not be ordered as text.
    const numeric = values.length > 0 && values.every((value) => numberOf(value) !== undefined);
    const asNumber = (value: unknown) => numberOf(value) ?? 0;
    const ordered = numeric
      ? values.toSorted((a, b) => asNumber(a) - asNumber(b))
      : values.every((value) => typeof value === "string")
      ? values.toSorted()
      : [];
    return {
      name,
      type,
      nulls: rows.length - values.length,
      distinct: groups.length,
      min: ordered[0],
      max: ordered.at(-1),
      mean: numeric
        ? values.reduce((sum: number, value) => sum + asNumber(value), 0) / values.length
        : undefined,
      common: groups.length > distinctCap
        ? undefined
        : groups.sort((a, b) => b.length - a.length).slice(0, COMMON_VALUES)
          .map((group) => [group[0], group.length]),
    };
  });
}
