import { Failure } from "../../../base/failure.ts";
import { type JsonObject, objectAt } from "../../../base/json.ts";
import type { KindName } from "../records/kinds.ts";

/** Refuses a modification that could change a whole table, or returns the warning if the caller allowed it. */
export async function checkModification(
  sql: string,
  allowUnfiltered: boolean | undefined,
): Promise<string[]> {
  const dangers = (await import("./sql.ts")).sqlDangers(sql);
  if (dangers.length === 0) return [];
  const warning = `This SQL may change or destroy a whole table: ${dangers.join("; ")}.`;
  if (allowUnfiltered) return [warning];
  throw new Failure("refused", `${warning} If that is meant, add allow_unfiltered: true.`);
}

/** Checks the SQL among `changed` fields. Returns warnings. */
export async function checkSql(
  kind: KindName,
  changed: JsonObject,
  allowUnfiltered: boolean | undefined,
): Promise<string[]> {
  if (kind === "db_modification") {
    return typeof changed.sql === "string" ? checkModification(changed.sql, allowUnfiltered) : [];
  }
  if (kind !== "query" && kind !== "datasource") return [];
  const clauses = Object.values(objectAt(changed, "sql_form")).flat().filter((part) =>
    typeof part === "string"
  );
  const texts = [changed.sql, changed.raw_sql, ...clauses.map((clause) => `SELECT ${clause}`)];
  for (const sql of texts.filter((text) => typeof text === "string")) {
    if ((await import("./sql.ts")).mayWrite(sql)) {
      throw new Failure(
        "refused",
        `The SQL of a ${kind} must be one SELECT that changes nothing. Writes belong in a db_modification.`,
      );
    }
  }
  if (/^\s*with\b/i.test(`${changed.raw_sql}`.replace(/--.*|\/\*[^]*?(\*\/|$)/g, " "))) {
    throw new Failure(
      "input",
      "raw_sql cannot begin with WITH, as the portal puts its own in front. Use a subquery.",
    );
  }
  return [];
}
