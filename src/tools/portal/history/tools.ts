import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { Failure } from "../../../base/failure.ts";
import type { JsonObject } from "../../../base/json.ts";
import { counted, withoutLogin } from "../../../base/wording.ts";
import { defineTool, jsonOutput } from "../../../gate/tool.ts";
import { changesPortal, readsPortal } from "../connection/portal.ts";
import { expectedUpdatedAt, recordId, toggle } from "../records/arguments.ts";
import { diffOf } from "../records/diff.ts";
import { withCssList, writableFields } from "../records/fields.ts";
import { idOf, type Kind, kindOf, labelOf, MIRRORED_NAMES } from "../records/kinds.ts";
import { planRecords } from "../records/plan.ts";
import { findRecord, Inventory } from "../records/reading.ts";
import { reviewWrite } from "../records/review.ts";
import { type Entry, Mirror } from "./mirror.ts";

const SEARCHED_VERSIONS = 20;
const resource = z.enum(MIRRORED_NAMES);
const ref = z.string().trim().optional().describe(
  "A commit from vc_log. Default: the version before the last change.",
);

/** A live record in the form in which history gives its versions. */
const asVersion = (kind: Kind, record: JsonObject) => withCssList(kind, writableFields(kind, record));

/** The version at `ref`, or else the newest one that differs from `live`. */
async function version(
  mirror: Mirror,
  { kind, id, live }: { kind: Kind; id: string; live: JsonObject | undefined },
  ref: string | undefined,
): Promise<{ commit: string; fields: JsonObject | undefined }> {
  if (ref !== undefined) return { commit: ref, fields: await mirror.fieldsAt(ref, kind, id) };
  for (const { commit } of await mirror.log(SEARCHED_VERSIONS, kind, id)) {
    const fields = await mirror.fieldsAt(commit, kind, id);
    if (fields && !isDeepStrictEqual(fields, live && asVersion(kind, live))) return { commit, fields };
  }
  throw new Failure("input", `History has no other version of ${kind.name} ${JSON.stringify(id)}.`);
}

const vcStatus = defineTool({
  name: "vc_status",
  description: "Where the portal's git history is kept, and its last commit.",
  impact: "read",
  input: {},
  effects: readsPortal,
  async run(portal) {
    const mirror = await Mirror.open(portal);
    const { push } = portal.setup.mirror;
    const facts = { folder: mirror.repository.folder, pushed_to: push ? withoutLogin(push.remote) : null };
    return portal.output({ last_commit: (await mirror.log(1))[0] ?? null }, facts);
  },
});

const snapshotPortal = defineTool({
  name: "snapshot_portal",
  description:
    "Commits all of the portal's content, datasources and database modifications to its git history.",
  impact: "add",
  openWorld: true,
  input: { message: z.string().trim().min(1).max(200).default("Snapshot") },
  effects: readsPortal,
  async plan(portal, { message }) {
    const mirror = await Mirror.open(portal);
    const subject = `${portal.origin} ${mirror.description}`;
    return {
      preview: { title: `Snapshot ${portal.origin}`, details: [mirror.description], body: message },
      approval: {
        operation: "remote",
        resources: [mirror.repository.folder],
        basis: subject,
        session: { label: `snapshots of ${portal.origin}`, scopes: [{ folder: "", subject }] },
      },
      apply: () =>
        portal.state.exclusively(async () => {
          const inventory = new Inventory(portal);
          const entries: Entry[] = [];
          for (const kind of MIRRORED_NAMES.map(kindOf)) {
            for (const record of await inventory.all(kind.name)) {
              entries.push({ kind, id: idOf(kind, record), record });
            }
          }
          const commit = await mirror.save(entries, portal.secrets.hide(message), true);
          await mirror.push();
          const last = commit ?? (await mirror.log(1))[0]?.commit;
          return jsonOutput({
            changed: commit !== undefined,
            commit: last,
            records: counted(entries.length, "record"),
          });
        }),
    };
  },
});

const vcLog = defineTool({
  name: "vc_log",
  description: "The commits of the portal's history, newest first: all, or of one kind or record.",
  impact: "read",
  input: {
    resource: resource.optional(),
    id: recordId.optional(),
    limit: z.int().min(1).max(500).default(20),
  },
  effects: readsPortal,
  async run(portal, { resource, id, limit }) {
    if (id !== undefined && resource === undefined) {
      throw new Failure("input", "Give resource along with id.");
    }
    const commits = await (await Mirror.open(portal)).log(limit + 1, resource && kindOf(resource), id);
    return portal.output(commits.slice(0, limit), { more: commits.length > limit });
  },
});

const vcDiff = defineTool({
  name: "vc_diff",
  description: "How a portal record changed from a commit to another, or to what the portal holds now.",
  impact: "read",
  openWorld: true,
  input: {
    resource,
    id: recordId,
    ref,
    to: z.string().trim().optional().describe("Default: the portal now."),
  },
  effects: readsPortal,
  async run(portal, { resource, id, ref, to }) {
    const kind = kindOf(resource);
    const mirror = await Mirror.open(portal);
    const live = to === undefined ? await findRecord(portal, kind, id) : await mirror.fieldsAt(to, kind, id);
    const { commit, fields } = await version(mirror, { kind, id, live }, ref);
    if (!fields && !live) throw new Failure("input", `Neither side has ${resource} ${JSON.stringify(id)}.`);
    const patch = await diffOf(portal.shown(fields), portal.shown(live && asVersion(kind, live)));
    return portal.output(patch === "" ? [] : patch.split("\n"), { from: commit, to: to ?? "the portal now" });
  },
});

const restoreResource = defineTool({
  name: "restore_resource",
  description: "Puts back an earlier version of a portal record. A deleted one comes back under a new id.",
  impact: "change",
  openWorld: true,
  input: { resource, id: recordId, ref, expected_updated_at: expectedUpdatedAt, allow_unfiltered: toggle },
  effects: ({ resource }) => changesPortal(kindOf(resource).domain),
  plan: (portal, { resource, id, ref, ...overrides }) =>
    planRecords(portal, async (inventory) => {
      const kind = kindOf(resource);
      const before = await findRecord(portal, kind, id);
      const { commit, fields } = await version(await Mirror.open(portal), { kind, id, live: before }, ref);
      if (fields === undefined) {
        throw new Failure("input", `History has no ${resource} ${JSON.stringify(id)} at ${commit}.`);
      }
      const same = (record: JsonObject) => isDeepStrictEqual(asVersion(kind, record), fields);
      const present = before ? [before].find(same) : (await inventory.all(resource)).find(same);
      if (present) {
        return {
          changes: [],
          details: [`The portal holds that version already, as ${idOf(kind, present)}.`],
        };
      }
      return {
        title: `Restore ${labelOf(kind, before ?? fields)} from ${commit}`,
        details: before
          ? []
          : ["It was deleted and gets a new id, so records that used it must be pointed at it again."],
        changes: [await reviewWrite(inventory, { kind, before, body: fields, mode: "restore" }, overrides)],
      };
    }),
});

export const historyTools = [vcStatus, snapshotPortal, vcLog, vcDiff, restoreResource];
