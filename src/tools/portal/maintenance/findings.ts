/** Runs the checks of a write over all that a portal already holds. */
import { Failure } from "../../../base/failure.ts";
import { type JsonObject, listAt, objectAt, valueAt } from "../../../base/json.ts";
import { effectiveLevels, findingsOf, type Levels } from "../blocks/authoring.ts";
import { clippingWarnings } from "../blocks/placement.ts";
import type { Finding } from "../blocks/rules.ts";
import { referenceProblems, referencesOf } from "../checks/references.ts";
import { checkModification } from "../checks/sql_gate.ts";
import { structureProblems } from "../checks/structure.ts";
import { type KindName, nameOf } from "../records/kinds.ts";
import type { Inventory } from "../records/reading.ts";

export interface Report {
  readonly resource: KindName;
  readonly id: string;
  readonly name: string | undefined;
  readonly findings: readonly Finding[];
}

const ERROR_COST = 25;
const WARNING_COST = 5;

const as = (rule: string, level: Finding["level"]) => (message: string): Finding => ({
  rule,
  level,
  message,
});

async function ownFindings(kind: KindName, record: JsonObject, levels: Levels): Promise<Finding[]> {
  switch (kind) {
    case "block":
      if (record.type !== "html") return [];
      return findingsOf(record, levels).catch((error) => {
        if (error instanceof Failure && error.kind === "limit") {
          return [as("too_large", "warn")(error.message)];
        }
        throw error;
      });
    case "layout":
      return clippingWarnings(objectAt(record, "json_data", "grid")).map(as("clipped", "warn"));
    case "query":
      return listAt(record, "datasources").length
        ? []
        : [as("no_datasource", "warn")("The query has no datasource.")];
    case "datasource":
      return record.error ? [as("datasource_error", "error")(`${record.error}`)] : [];
    case "db_modification":
      return (await checkModification(`${record.sql}`, true)).map(as("unscoped_sql", "warn"));
    default:
      return [];
  }
}

export async function checkRecords(
  inventory: Inventory,
  kinds: readonly KindName[],
  overrides: Levels = {},
): Promise<Report[]> {
  const { call } = inventory.portal;
  const levels = { ...effectiveLevels(call.server.settings), ...overrides };
  const reports = [];
  for (const resource of kinds) {
    call.progress(`Checking each ${resource}`);
    for (const record of await inventory.all(resource)) {
      call.signal.throwIfAborted();
      // Only an HTML block's json_data has a known shape.
      const shaped = resource !== "block" ||
        (record.type === "html" && typeof valueAt(record, "json_data", "html") !== "string");
      const findings = [
        ...shaped ? structureProblems(resource, record).map(as("structure", "error")) : [],
        ...(await referenceProblems(inventory, referencesOf(resource, record))).map(
          as("dangling_reference", "error"),
        ),
        ...await ownFindings(resource, record, levels),
      ];
      reports.push({ resource, id: `${record.id}`, name: nameOf(record), findings });
    }
  }
  return reports;
}

export function scoreOf({ findings }: Report): number {
  return Math.max(
    0,
    findings.reduce((score, { level }) => score - (level === "error" ? ERROR_COST : WARNING_COST), 100),
  );
}
