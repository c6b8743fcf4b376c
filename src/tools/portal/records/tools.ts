/** One set of tools for every kind of record. */
import * as z from "zod";
import { Failure } from "../../../base/failure.ts";
import type { JsonObject } from "../../../base/json.ts";
import { defineTool, jsonOutput } from "../../../gate/tool.ts";
import type { Query } from "../connection/client.ts";
import { changesPortal, readsPortal } from "../connection/portal.ts";
import type { Domain } from "../connection/setup.ts";
import { requireConfirm } from "../connection/writing.ts";
import { expectedUpdatedAt, jsonObject, recordId, toggle } from "./arguments.ts";
import { idOf, type Kind, KIND_NAMES, type KindName, kindOf, nameOf, type Verb } from "./kinds.ts";
import { planRecords } from "./plan.ts";
import { getRecord, listRecords } from "./reading.ts";
import { requireVerb, reviewDelete, reviewWrite } from "./review.ts";

const VERBS: readonly Verb[] = ["list", "get", "create", "update", "delete"];
const resource = z.enum(KIND_NAMES);

function overview({ name, domain, lacks, mirrored = false, note }: Kind): object {
  const verbs = VERBS.filter((verb) => verb === "get" || !lacks?.includes(verb));
  return { resource: name, domain, verbs, history: mirrored, note };
}

const describeResource = defineTool({
  name: "describe_resource",
  description:
    "The fields, verbs and list filters of a kind of portal record. Without `resource`, lists the kinds.",
  impact: "read",
  input: { resource: resource.optional() },
  run(_, args) {
    if (args.resource === undefined) return jsonOutput(KIND_NAMES.map((name) => overview(kindOf(name))));
    const kind = kindOf(args.resource);
    const { properties, required = [] } = z.toJSONSchema(z.object(kind.fields), { io: "input" });
    return JSON.stringify({ ...overview(kind), required, fields: properties, filters: kind.filters ?? [] });
  },
});

const scalar = z.union([z.string(), z.number(), z.boolean()]);
const filterValues = z.record(z.string(), z.union([scalar, z.array(z.union([z.string(), z.number()]))]));

function listQuery(kind: Kind, given: JsonObject): Query {
  const unknown = Object.keys(given).find((name) => !kind.filters?.includes(name));
  if (unknown !== undefined) {
    throw new Failure(
      "input",
      `${unknown} is not a filter for ${kind.name} (valid: ${kind.filters?.join(", ") ?? "none"}).`,
    );
  }
  if (kind.name === "access_policy" && !given.project) {
    throw new Failure("input", "Listing access policies needs query.project.");
  }
  const { data } = filterValues.safeParse(given);
  if (data === undefined) {
    throw new Failure("input", "Each filter must be text, a number, true, false or a list.");
  }
  return data;
}

const listResource = defineTool({
  name: "list_resource",
  description: "Lists portal records of one kind. `only_names` gives just ids and names: start with that.",
  manual: "`total` counts every page of the portal's list. `next_offset` is there when more remain.",
  impact: "read",
  openWorld: true,
  input: {
    resource,
    query: jsonObject.optional().describe("Filters, as describe_resource lists them."),
    limit: z.int().min(1).max(500).default(50),
    offset: z.int().min(0).default(0),
    only_names: toggle,
  },
  effects: readsPortal,
  async run(portal, { resource, query = {}, limit, offset, only_names }) {
    const kind = kindOf(resource);
    const all = await listRecords(portal, kind, listQuery(kind, query));
    const page = all.slice(offset, offset + limit);
    return portal.output(
      only_names ? page.map((record) => ({ id: idOf(kind, record), name: nameOf(record) })) : page,
      { total: all.length, next_offset: offset + limit < all.length ? offset + limit : undefined },
    );
  },
});

const getResource = defineTool({
  name: "get_resource",
  description: 'Reads one portal record. The user "me" is the account in use.',
  impact: "read",
  openWorld: true,
  input: { resource, id: recordId },
  effects: readsPortal,
  run: async (portal, { resource, id }) => portal.output(await getRecord(portal, kindOf(resource), id)),
});

const createResource = defineTool({
  name: "create_resource",
  description: "Creates a portal record. describe_resource gives the fields of `body`.",
  impact: "add",
  openWorld: true,
  unaudited: ["body"],
  input: { resource, body: jsonObject, allow_unfiltered: toggle },
  effects: ({ resource }) => changesPortal(kindOf(resource).domain),
  plan: (portal, args) =>
    planRecords(portal, async (inventory) => ({
      changes: [
        await reviewWrite(inventory, { kind: kindOf(args.resource), body: args.body, mode: "merge" }, args),
      ],
    })),
});

const touchesOnly = (body: JsonObject, ...fields: string[]) =>
  Object.keys(body).every((field) => fields.includes(field));

function domainOfUpdate(name: KindName, body: JsonObject): Domain {
  return name === "datasource" && touchesOnly(body, "name", "tags") ? "content" : kindOf(name).domain;
}

const updateResource = defineTool({
  name: "update_resource",
  description:
    "Changes the given fields of a portal record and keeps the rest. Objects merge; null removes a key.",
  manual: "Lists are replaced whole. A redaction placeholder that is left where it was keeps its real value.",
  impact: "change",
  openWorld: true,
  unaudited: ["body"],
  input: {
    resource,
    id: recordId,
    body: jsonObject,
    confirm: toggle.describe("Needed for a password."),
    expected_updated_at: expectedUpdatedAt,
    allow_unfiltered: toggle,
    allow_self_lockout: toggle,
  },
  effects: ({ resource, body }) => changesPortal(domainOfUpdate(resource, body)),
  plan: (portal, { resource, id, body, confirm, ...overrides }) =>
    planRecords(portal, async (inventory) => {
      const kind = kindOf(resource);
      requireVerb(kind, "update");
      if (resource === "user" && "password" in body) requireConfirm(confirm, "Changing a password");
      const before = await getRecord(portal, kind, id);
      const change = await reviewWrite(inventory, { kind, before, body, mode: "merge" }, overrides);
      const ownProfile = resource === "user" && id === "me" && touchesOnly(body, "fullname", "email");
      return { changes: [{ ...change, ownProfile }] };
    }),
});

const deleteResource = defineTool({
  name: "delete_resource",
  description: "Deletes a portal record. Needs `confirm`, and `force` if other records use it.",
  impact: "change",
  openWorld: true,
  input: {
    resource,
    id: recordId,
    confirm: toggle,
    force: toggle,
    expected_updated_at: expectedUpdatedAt,
    allow_self_lockout: toggle,
  },
  effects: ({ resource }) => changesPortal(kindOf(resource).domain),
  plan(portal, args) {
    requireConfirm(args.confirm, "A delete");
    const kind = kindOf(args.resource);
    return planRecords(portal, async (inventory) => ({
      changes: [
        await reviewDelete(inventory, { kind, before: await getRecord(portal, kind, args.id) }, args),
      ],
    }));
  },
});

export const recordTools = [
  describeResource,
  listResource,
  getResource,
  createResource,
  updateResource,
  deleteResource,
];
