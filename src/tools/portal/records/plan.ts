/** Turns checked record changes into a gate plan: the preview, the approval and the writes. */
import { isDeepStrictEqual } from "node:util";
import { ConsoleLink } from "../../../approval/console_link.ts";
import type { FileDiff } from "../../../approval/request.ts";
import { sha256 } from "../../../base/digest.ts";
import { asFailure, Failure } from "../../../base/failure.ts";
import { filterKeys, type JsonObject } from "../../../base/json.ts";
import type { Output, Plan } from "../../../gate/tool.ts";
import type { Portal } from "../connection/portal.ts";
import { CANNOT_BE_UNDONE, planOnPortal } from "../connection/writing.ts";
import { Mirror } from "../history/mirror.ts";
import { diffOf } from "./diff.ts";
import { writableFields } from "./fields.ts";
import { idOf, labelOf } from "./kinds.ts";
import { Inventory } from "./reading.ts";
import { PENDING_ID, type RecordChange } from "./review.ts";
import { sendCreate, sendDelete, sendUpdate } from "./sending.ts";

export interface Proposal {
  /** In the order in which they are made. */
  readonly changes: readonly RecordChange[];
  /** Left out: the changes, named one by one. */
  readonly title?: string;
  readonly details?: readonly string[];
}

function titleOf({ kind, before, after }: RecordChange): string {
  return `${before ? after ? "Update" : "Delete" : "Create"} ${labelOf(kind, before ?? after)}`;
}

function isNoOp({ kind, before, after }: RecordChange): boolean {
  return before !== undefined && isDeepStrictEqual(writableFields(kind, before), after);
}

async function previewOf(portal: Portal, { kind, before, after }: RecordChange): Promise<FileDiff> {
  const hidden = (fields: JsonObject | undefined) =>
    fields && portal.secrets.hide(Object.fromEntries(
      Object.entries(fields).map((
        [field, value],
      ) => [field, kind.writeOnly?.includes(field) ? portal.secrets.mask(JSON.stringify(value)) : value]),
    ));
  return {
    path: `${kind.name}/${before ? idOf(kind, before) : "new"}`,
    patch: await diffOf(hidden(before && writableFields(kind, before)), hidden(after)),
  };
}

export function planRecords(
  portal: Portal,
  propose: (inventory: Inventory) => Promise<Proposal>,
): Promise<Plan> {
  return planOnPortal(portal, async () => {
    const { changes: proposed, title, details = [] } = await propose(new Inventory(portal));
    const changes = proposed.filter((change) => !isNoOp(change));
    if (changes.length === 0) {
      const facts = { applied: false, reason: "Nothing was changed." };
      const apply = () => portal.output(proposed.at(-1)?.before ?? details, facts);
      const preview = { title: "There is nothing to change", details: portal.secrets.hide(details) };
      return { preview, approval: undefined, apply };
    }
    if (changes.some(({ kind, before }) => kind.name === "api_key" && !before)) requireConsole(portal);

    const mirror = changes.every(({ kind }) => kind.mirrored)
      ? await Mirror.ifGitIsInstalled(portal)
      : undefined;
    const deletes = changes.some(({ after }) => after === undefined);
    const everyday = mirror !== undefined && !deletes &&
      changes.every(({ kind }) => kind.domain === "content");
    const warnings = changes.flatMap((change) => change.warnings);
    const irreversible = mirror === undefined && changes.some(({ before }) => before !== undefined);
    return {
      preview: {
        title: portal.secrets.hide(title ?? changes.map(titleOf).join("; ")),
        details: portal.secrets.hide([...mirror ? [mirror.description] : [], ...details]),
        warnings: portal.secrets.hide([...warnings, ...irreversible ? [CANNOT_BE_UNDONE] : []]),
        diffs: await Promise.all(changes.map((change) => previewOf(portal, change))),
      },
      approval: {
        operation: deletes ? "delete" : "remote",
        resources: changes.map(({ kind, before }) =>
          portal.origin + kind.path + (before ? `/${idOf(kind, before)}` : "")
        ),
        basis: sha256(JSON.stringify([
          portal.origin,
          mirror?.description,
          changes.map((
            { kind, before, after },
          ) => [before && writableFields(kind, before), before?.updated_at, after]),
          warnings,
        ])),
        session: everyday
          ? {
            label: `creating and editing content on ${portal.origin}`,
            scopes: [{ folder: "", subject: portal.origin }],
          }
          : undefined,
      },
      apply: () => applyChanges(portal, changes, mirror),
    };
  });
}

async function applyChanges(
  portal: Portal,
  changes: readonly RecordChange[],
  mirror: Mirror | undefined,
): Promise<Output> {
  const replaced = changes.flatMap(({ kind, before }) =>
    before ? [{ kind, id: idOf(kind, before), record: before }] : []
  );
  // Without this the change could not be undone, so a failure here stops it.
  if (replaced.length > 0) await mirror?.save(replaced, "Record the state before a change");

  const results: JsonObject[] = [];
  let commit: string | undefined, failure: Failure | undefined;
  for (const change of changes) {
    let record;
    try {
      record = await send(portal, change, results.at(-1));
    } catch (error) {
      if (results.length === 0) throw error;
      failure = asFailure(error);
      break;
    }
    const { kind, after } = change;
    const id = idOf(kind, record);
    results.push(after ? record : { deleted: labelOf(kind, record), id });
    commit = await mirror?.save([{ kind, id, record: after && record }], portal.secrets.hide(titleOf(change)))
      .catch((error) =>
        void portal.call.note(`The change was made, but history lacks it: ${asFailure(error).message}`)
      );
  }
  await mirror?.push();

  const warnings = portal.shown(changes.flatMap((change) => change.warnings));
  const facts = { applied: true, commit, warnings: warnings.length > 0 ? warnings : undefined };
  if (failure === undefined) return portal.output(changes.length === 1 ? results[0] : results, facts);
  const error =
    `Only the first ${results.length} of ${changes.length} changes are known to be made. ${failure.message}`;
  return { failed: true, text: portal.output(results, { ...facts, applied: "partly", error }) };
}

async function send(
  portal: Portal,
  change: RecordChange,
  previous: JsonObject | undefined,
): Promise<JsonObject> {
  const { kind, before, ownProfile } = change;
  const after = previous && change.after?.ui_queries
    ? {
      ...change.after,
      ui_queries: JSON.parse(JSON.stringify(change.after.ui_queries).replace(PENDING_ID, `${previous.id}`)),
    }
    : change.after;
  if (before !== undefined) {
    return after ? sendUpdate(portal, { kind, before, after, ownProfile }) : sendDelete(portal, kind, before);
  }
  const record = await sendCreate(portal, kind, after ?? {});
  return kind.name === "api_key" ? showKey(portal, record) : record;
}

function requireConsole({ call }: Portal): void {
  if (call.server.service(ConsoleLink).available) return;
  throw new Failure(
    "refused",
    "A new API key is shown only to the person, in a browser, and there is no desktop here. " +
      "They can make one in the portal under Admin > Auth > API Keys.",
  );
}

/** Shows a new key to the person, and returns its record without it. */
async function showKey({ call, origin }: Portal, record: JsonObject): Promise<JsonObject> {
  try {
    if (typeof record.key !== "string") throw new Failure("system", "The reply that held it was lost.");
    await call.server.service(ConsoleLink).open({
      secret: { label: `New API key for ${origin}`, value: record.key },
    });
    call.note("The key is waiting for the person in the console, which shows it once.");
  } catch (error) {
    call.note(
      `The key exists, but nobody can see it. ${asFailure(error).message} Delete it and create another.`,
    );
  }
  return filterKeys(record, (field) => field !== "key");
}
