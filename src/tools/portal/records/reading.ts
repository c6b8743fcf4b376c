import * as z from "zod";
import { Failure } from "../../../base/failure.ts";
import { isJsonObject, type JsonObject, valueAt } from "../../../base/json.ts";
import { grouped } from "../../../base/wording.ts";
import { PortalError, type Query } from "../connection/client.ts";
import type { Portal } from "../connection/portal.ts";
import { idOf, type Kind, type KindName, kindOf } from "./kinds.ts";

const PAGE_SIZE = 200;
const MAX_RECORDS = 50_000;

export function recordPath(kind: Kind, id: string): string {
  // A URL would resolve "." and ".." to another endpoint, even when escaped.
  if (kind.textId ? /^\.{0,2}$/.test(id) || !id.isWellFormed() : !z.guid().safeParse(id).success) {
    throw new Failure(
      "input",
      `${JSON.stringify(id)} is not an id of a ${kind.name}. list_resource shows the ids.`,
    );
  }
  return `${kind.path}/${encodeURIComponent(id)}`;
}

/** A reply of another shape must not pass for "there are none": checks before a delete rely on these. */
export function asRecords(reply: unknown, what: string): JsonObject[] {
  if (Array.isArray(reply) && reply.every(isJsonObject)) return reply;
  throw new PortalError("system", `The portal's list of ${what} has an unexpected shape.`, true);
}

export function asRecord(kind: Kind, reply: unknown): JsonObject {
  const record = kind.wrapped ? valueAt(reply, "data") : reply;
  if (isJsonObject(record) && typeof record[kind.idField ?? "id"] === "string") return record;
  throw new PortalError("system", `The portal's reply is not a ${kind.name}.`, true);
}

/** Every record, across all pages. */
export async function listRecords(portal: Portal, kind: Kind, query: Query = {}): Promise<JsonObject[]> {
  const records = new Map<string, JsonObject>();
  for (let offset = 0; offset <= MAX_RECORDS;) {
    const reply = await portal.get(kind.path, kind.paged ? { ...query, limit: PAGE_SIZE, offset } : query);
    const page = asRecords(kind.listedIn ? valueAt(reply, kind.listedIn) : reply, `${kind.name} records`);
    const known = records.size;
    for (const record of page) records.set(idOf(kind, record), record);
    offset += page.length;
    // What `pagination.count` counts is not documented, and a portal may cut pages short: read to an empty one.
    if (!kind.paged || records.size === known || offset === valueAt(reply, "total")) {
      return [...records.values()];
    }
  }
  throw new Failure("limit", `The portal has more than ${grouped(MAX_RECORDS)} ${kind.name} records.`);
}

export async function findRecord(portal: Portal, kind: Kind, id: string): Promise<JsonObject | undefined> {
  if (kind.lacks?.includes("get")) {
    return (await listRecords(portal, kind)).find((record) => idOf(kind, record) === id);
  }
  try {
    return asRecord(
      kind,
      await portal.get(kind.name === "user" && id === "me" ? "/auth/me" : recordPath(kind, id)),
    );
  } catch (error) {
    if (error instanceof PortalError && error.status === 404) return undefined;
    throw error;
  }
}

export async function getRecord(portal: Portal, kind: Kind, id: string): Promise<JsonObject> {
  const record = await findRecord(portal, kind, id);
  if (record !== undefined) return record;
  throw new Failure(
    "input",
    `The portal has no ${kind.name} ${JSON.stringify(id)}. list_resource shows what it has.`,
  );
}

/** The portal's lists as of one moment: each is fetched at most once. */
export class Inventory {
  readonly #lists = new Map<KindName, Promise<Map<string, JsonObject>>>();

  constructor(readonly portal: Portal) {}

  async all(name: KindName): Promise<JsonObject[]> {
    return [...(await this.#byId(name)).values()];
  }

  async find(name: KindName, id: string): Promise<JsonObject | undefined> {
    return (await this.#byId(name)).get(id);
  }

  #byId(name: KindName): Promise<Map<string, JsonObject>> {
    const kind = kindOf(name);
    const list = this.#lists.get(name) ??
      listRecords(this.portal, kind).then((records) =>
        new Map(records.map((record) => [idOf(kind, record), record]))
      );
    this.#lists.set(name, list);
    return list;
  }
}
