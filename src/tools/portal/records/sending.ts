/** Sends one approved change, so that a network error creates no duplicate and loses no update. */
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { Failure } from "../../../base/failure.ts";
import { filterKeys, isJsonObject, type JsonObject, valueAt } from "../../../base/json.ts";
import { PortalError, type PortalRequest } from "../connection/client.ts";
import type { Portal } from "../connection/portal.ts";
import { sendWrite } from "../connection/writing.ts";
import { writableFields } from "./fields.ts";
import { idOf, type Kind, labelOf, nameOf } from "./kinds.ts";
import { asRecord, findRecord, listRecords, recordPath } from "./reading.ts";

/** When to look for a write's result. The portal may still be processing a request whose connection broke. */
const LOOK_AFTER_MS = [0, 250, 1000];
const LOOK_FIRST = "Look at the portal before trying again.";

/** Whether `actual` has all that was `sent`. The portal adds defaults, and may answer null for empty. */
export function holds(actual: unknown, sent: unknown): boolean {
  if (isJsonObject(sent)) {
    return Object.entries(sent).every(([key, value]) => holds(valueAt(actual, key), value));
  }
  if (!Array.isArray(sent)) return isDeepStrictEqual(actual ?? null, sent ?? null);
  const items = actual ?? [];
  return Array.isArray(items) && items.length === sent.length &&
    sent.every((item, i) => holds(items[i], item));
}

function sameState(kind: Kind, a: JsonObject, b: JsonObject): boolean {
  return a.updated_at === b.updated_at && isDeepStrictEqual(writableFields(kind, a), writableFields(kind, b));
}

async function poll<T>(look: () => Promise<T | undefined>): Promise<T | undefined> {
  for (const pause of LOOK_AFTER_MS) {
    await sleep(pause);
    const found = await look();
    if (found !== undefined) return found;
  }
}

function readable(kind: Kind, fields: JsonObject): JsonObject {
  return filterKeys(fields, (field) => !kind.writeOnly?.includes(field));
}

export async function sendCreate(portal: Portal, kind: Kind, fields: JsonObject): Promise<JsonObject> {
  const list = () =>
    listRecords(portal, kind, kind.name === "access_policy" ? { project: `${fields.project}` } : {});
  // Names need not be unique, so only a record that was not there before can be ours.
  const existing = new Set((await list()).map((record) => idOf(kind, record)));
  const lookUp = async () => {
    const found = (await list()).filter((record) =>
      !existing.has(idOf(kind, record)) &&
      (nameOf(fields) === undefined
        ? holds(record, readable(kind, fields))
        : nameOf(record) === nameOf(fields))
    );
    return found.length > 1 ? found.find((record) => holds(record, readable(kind, fields))) : found[0];
  };
  const request: PortalRequest = {
    method: "POST",
    path: kind.path,
    body: kind.wrapped ? { data: fields } : fields,
    sending: "write",
    async beforeRetry() {
      if (await lookUp()) throw new PortalError("system", "The portal turned the request away.", true);
    },
  };
  return sendWrite(async () => asRecord(kind, await portal.client.send(request)), LOOK_FIRST, async () => {
    const adopted = await poll(lookUp);
    if (adopted === undefined) return undefined;
    const differs = holds(adopted, readable(kind, fields))
      ? ""
      : " It differs from what was sent: check that it is yours.";
    portal.call.note(`The reply was lost. The new ${kind.name} was looked up, not sent again.${differs}`);
    return adopted;
  });
}

/** Throws if the record changed since planning. If a retry finds our own change there, the outcome is uncertain. */
async function sendIfUnchanged(
  portal: Portal,
  kind: Kind,
  before: JsonObject,
  request: PortalRequest,
  done: (now: JsonObject | undefined) => boolean,
): Promise<unknown> {
  const check = async (repeat: boolean) => {
    const now = await findRecord(portal, kind, idOf(kind, before));
    if (now !== undefined && sameState(kind, now, before)) return;
    if (repeat && done(now)) throw new PortalError("system", "The portal turned the request away.", true);
    throw new Failure(
      "conflict",
      `Someone else changed ${labelOf(kind, before)} meanwhile. Nothing was written.`,
    );
  };
  await check(false).catch((error) => {
    // The write has not been sent, so a failed read must not count as an uncertain outcome.
    throw error instanceof PortalError ? new Failure(error.kind, error.message) : error;
  });
  return portal.client.send({ ...request, beforeRetry: () => check(true) });
}

/** `ownProfile` uses the endpoint that needs no admin rights. */
export function sendUpdate(
  portal: Portal,
  { kind, before, after, ownProfile }: {
    kind: Kind;
    before: JsonObject;
    after: JsonObject;
    ownProfile?: boolean;
  },
): Promise<JsonObject> {
  const id = idOf(kind, before);
  const request: PortalRequest = ownProfile
    ? {
      method: "PATCH",
      path: "/auth/me",
      body: { fullname: after.fullname, email: after.email },
      sending: "write",
    }
    : {
      method: "PUT",
      path: recordPath(kind, id),
      body: kind.wrapped ? { data: { ...after, id } } : after,
      sending: "write",
    };
  const done = (now: JsonObject | undefined) =>
    now !== undefined && !sameState(kind, now, before) && holds(now, readable(kind, after));
  return sendWrite(
    async () => asRecord(kind, await sendIfUnchanged(portal, kind, before, request, done)),
    LOOK_FIRST,
    () =>
      poll(async () => {
        const now = await findRecord(portal, kind, id);
        return done(now) ? now : undefined;
      }),
  );
}

export function sendDelete(portal: Portal, kind: Kind, before: JsonObject): Promise<JsonObject> {
  const id = idOf(kind, before);
  const request: PortalRequest = { method: "DELETE", path: recordPath(kind, id), sending: "write" };
  return sendWrite(
    () => sendIfUnchanged(portal, kind, before, request, (now) => now === undefined).then(() => before),
    LOOK_FIRST,
    () => poll(async () => await findRecord(portal, kind, id) ? undefined : before),
  );
}
