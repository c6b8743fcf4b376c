/** Which records point at which. */
import { type JsonObject, listAt, stringsAt, valueAt } from "../../../base/json.ts";
import { type KindName, kindOf, labelOf } from "../records/kinds.ts";
import type { Inventory } from "../records/reading.ts";

export interface Reference {
  readonly kind: KindName;
  readonly id: string;
}

interface Link {
  readonly from: KindName;
  readonly to: KindName;
  ids(record: JsonObject): readonly unknown[];
}

const each = (list: string, field: string) => (record: JsonObject) =>
  listAt(record, list).map((item) => valueAt(item, field));
const setting = (name: string) => (record: JsonObject) => record.name === name ? [record.value] : [];

const LINKS: readonly Link[] = [
  { from: "layout", to: "block", ids: (record) => stringsAt(record, "json_data", "grid", "blocks") },
  { from: "partial", to: "block", ids: (record) => stringsAt(record, "json_data", "blocks") },
  { from: "block", to: "query", ids: each("ui_queries", "query_id") },
  { from: "query", to: "datasource", ids: each("datasources", "id") },
  { from: "datasource", to: "credential", ids: (record) => [valueAt(record, "database_connection", "id")] },
  { from: "db_modification", to: "credential", ids: (record) => [record.credentials_id] },
  { from: "system", to: "layout", ids: setting("default_dashboard") },
  { from: "system", to: "theme", ids: setting("theme_id") },
];

export function referencesOf(kind: KindName, record: JsonObject): Reference[] {
  return LINKS.filter(({ from }) => from === kind).flatMap(({ to, ids }) =>
    [...new Set(ids(record))].flatMap((id) => typeof id === "string" && id !== "" ? [{ kind: to, id }] : [])
  );
}

/** One message for each broken reference. */
export async function referenceProblems(
  inventory: Inventory,
  references: readonly Reference[],
): Promise<string[]> {
  const problems = [];
  for (const { kind, id } of references) {
    const target = await inventory.find(kind, id);
    if (target === undefined) problems.push(`${kind} ${JSON.stringify(id)} does not exist`);
    else if (kind === "query" && listAt(target, "datasources").length === 0) {
      problems.push(`${labelOf(kindOf(kind), target)} has no datasource`);
    }
  }
  return problems;
}

/** The records that point at `target`, each as a label and id. */
export async function dependentsOf(inventory: Inventory, target: Reference): Promise<string[]> {
  const dependents = [];
  for (const { from, ids } of LINKS.filter(({ to }) => to === target.kind)) {
    const users = (await inventory.all(from)).filter((record) => ids(record).includes(target.id));
    dependents.push(...users.map((record) => `${labelOf(kindOf(from), record)} (${record.id})`));
  }
  return dependents;
}
