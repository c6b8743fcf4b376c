/** Every write of a record passes through here, so every tool gets the same checks. */
import { isDeepStrictEqual } from "node:util";
import { Failure } from "../../../base/failure.ts";
import { filterKeys, type JsonObject, nestsDeeperThan } from "../../../base/json.ts";
import { counted } from "../../../base/wording.ts";
import { checkAuthoring, withCodeAsLists } from "../blocks/authoring.ts";
import { checkLockout } from "../checks/lockout.ts";
import { dependentsOf, referenceProblems, referencesOf } from "../checks/references.ts";
import { checkSql } from "../checks/sql_gate.ts";
import { structureProblems, withGrid } from "../checks/structure.ts";
import { checkFields, givenFields, merged, withCssList, writableFields } from "./fields.ts";
import { idOf, type Kind, labelOf, nameOf, type Verb } from "./kinds.ts";
import type { Inventory } from "./reading.ts";

const MAX_NESTING = 64;
const NAMED_DEPENDENTS = 20;

/** Stands for the record that the change before this one creates. */
export const PENDING_ID = "00000000-0000-0000-0000-000000000000";

/** A checked change. A create has no `before`, and a delete no `after`. */
export type RecordChange =
  & { readonly kind: Kind; readonly warnings: readonly string[]; readonly ownProfile?: boolean }
  & (
    | { readonly before?: undefined; readonly after: JsonObject }
    | { readonly before: JsonObject; readonly after?: JsonObject }
  );

/** The tool arguments that override or add a check. */
export interface Overrides {
  readonly expected_updated_at?: string;
  readonly allow_unfiltered?: boolean;
  readonly allow_self_lockout?: boolean;
  readonly force?: boolean;
}

export interface Write {
  readonly kind: Kind;
  readonly before?: JsonObject;
  readonly body: JsonObject;
  /** `merge` is for what a caller typed. `replace` takes each field of `body` whole. */
  readonly mode: "merge" | "replace" | "restore";
}

export function requireVerb(kind: Kind, verb: Verb): void {
  if (kind.lacks?.includes(verb)) throw new Failure("input", `The portal cannot ${verb} a ${kind.name}.`);
}

function checkFreshness(kind: Kind, before: JsonObject | undefined, expected: string | undefined): void {
  if (before === undefined || expected === undefined || before.updated_at === expected) return;
  throw new Failure(
    "conflict",
    `Conflict: ${labelOf(kind, before)} has updated_at ${
      JSON.stringify(before.updated_at ?? null)
    }, not ${expected}. ` +
      "Read it again and redo the change.",
  );
}

export async function reviewWrite(
  inventory: Inventory,
  { kind, before, body, mode }: Write,
  overrides: Overrides = {},
): Promise<RecordChange & { readonly after: JsonObject }> {
  const { portal } = inventory;
  requireVerb(kind, before ? "update" : "create");
  checkFreshness(kind, before, overrides.expected_updated_at);
  if (nestsDeeperThan(body, MAX_NESTING)) {
    throw new Failure("limit", `The body nests deeper than ${MAX_NESTING} levels.`);
  }
  portal.client.checkSize(body);

  const old = before && writableFields(kind, before);
  const typed = mode === "restore" ? body : givenFields(kind, body, before);
  const given = portal.secrets.restore(kind.name === "block" ? withCodeAsLists(typed) : typed, before);
  const after = withGrid(
    kind.name,
    withCssList(kind, mode === "merge" ? merged(old ?? {}, given) : { ...old, ...given }),
    before,
  );
  const changed = filterKeys(after, (field, value) => !isDeepStrictEqual(value, old?.[field]));
  portal.client.checkSize(after);

  // A PUT of a credential needs its secret, which only the caller can supply.
  checkFields(kind, after, old && [...Object.keys(changed), ...kind.name === "credential" ? ["data"] : []]);
  const misshapen = "json_data" in changed ? structureProblems(kind.name, after) : [];
  if (misshapen.length > 0) {
    throw new Failure("input", `This would break the ${kind.name}:\n${misshapen.join("\n")}`);
  }
  const warnings = [
    ...kind.name === "block"
      ? await checkAuthoring(portal, { after, changed, restoring: mode === "restore" })
      : [],
    ...await checkSql(kind.name, changed, overrides.allow_unfiltered),
    ...before ? await checkLockout(inventory, { kind, before, after }, overrides.allow_self_lockout) : [],
  ];

  // A reference that dangled already must not stand in the way of other changes.
  const had = new Set([PENDING_ID, ...referencesOf(kind.name, old ?? {}).map(({ id }) => id)]);
  const dangling = await referenceProblems(
    inventory,
    referencesOf(kind.name, after).filter(({ id }) => !had.has(id)),
  );
  if (dangling.length > 0) {
    throw new Failure("input", `This ${kind.name} cannot refer to that: ${dangling.join("; ")}.`);
  }

  if (before === undefined && nameOf(after) !== undefined) {
    const duplicate = (await inventory.all(kind.name)).find((record) => nameOf(record) === nameOf(after));
    if (duplicate) {
      warnings.push(
        `There is a ${labelOf(kind, duplicate)} already (${idOf(kind, duplicate)}). This adds another.`,
      );
    }
  }
  return { kind, before, after, warnings };
}

export async function reviewDelete(
  inventory: Inventory,
  { kind, before }: { kind: Kind; before: JsonObject },
  overrides: Overrides = {},
): Promise<RecordChange> {
  checkFreshness(kind, before, overrides.expected_updated_at);
  const warnings = await checkLockout(inventory, { kind, before }, overrides.allow_self_lockout);
  const dependents = await dependentsOf(inventory, { kind: kind.name, id: idOf(kind, before) });
  if (dependents.length === 0) return { kind, before, warnings };
  const impact = `${labelOf(kind, before)} is used by ${counted(dependents.length, "record")}: ` +
    `${dependents.slice(0, NAMED_DEPENDENTS).join(", ")}${
      dependents.length > NAMED_DEPENDENTS ? ", …" : "."
    }`;
  if (!overrides.force) {
    throw new Failure("refused", `${impact} Detach them first, or add force: true to leave them dangling.`);
  }
  return { kind, before, warnings: [...warnings, impact] };
}
