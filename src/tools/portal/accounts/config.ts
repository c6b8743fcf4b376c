/** The portal's own configuration. */
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { sha256 } from "../../../base/digest.ts";
import { Failure } from "../../../base/failure.ts";
import { filterKeys, isJsonObject, type JsonObject, valueAt } from "../../../base/json.ts";
import { defineTool } from "../../../gate/tool.ts";
import { changesPortal, type Portal, readsPortal } from "../connection/portal.ts";
import { planOnPortal, requireConfirm, sendWrite } from "../connection/writing.ts";
import { toggle } from "../records/arguments.ts";
import { diffOf } from "../records/diff.ts";
import { holds } from "../records/sending.ts";

const PATH = "/api/config";
/** How the portal itself shows a secret. */
const MASKED = /"\*{6,}"/;
const keys = z.array(z.string().min(1)).max(32);

/** Without the parameter, the portal answers in a shape that it calls deprecated. */
const readConfig = (portal: Portal) => portal.get(PATH, { new_config_structure: true });

/** Nests `value` under its path, since secrets are recognised by their keys' names. */
function under(path: readonly string[], value: unknown): unknown {
  return path.reduceRight((inner, key) => ({ [key]: inner }), value);
}

/** Settings have no schema, so a string that holds JSON is converted to the type of the current value. */
function typedLike(present: unknown, given: unknown): unknown {
  if (typeof given !== "string" || typeof present === "string") return given;
  try {
    const parsed = JSON.parse(given);
    return parsed !== null && typeof parsed === typeof present ? parsed : given;
  } catch {
    return given;
  }
}

/**
 * The portal cannot delete a key, so the object around it is written without it. Returns that object, or why
 * this cannot be done.
 */
function withoutKey(config: unknown, path: readonly string[]): JsonObject | string {
  const parent = valueAt(config, ...path.slice(0, -1)) ?? {};
  if (path.length === 1) return "the portal has no way to remove a key at the top level";
  if (!isJsonObject(parent)) return "only an object's key can be removed";
  const rest = filterKeys(parent, (key) => key !== path.at(-1));
  return MASKED.test(JSON.stringify(rest))
    ? "that means writing its neighbours again, and the portal does not show the secret among them"
    : rest;
}

/** The start of `path`, up to the first key that the configuration lacks. Undefined if it has them all. */
function firstNewKey(config: unknown, path: readonly string[]): string[] | undefined {
  const index = path.findIndex((_, i) => (valueAt(config, ...path.slice(0, i + 1)) ?? null) === null);
  return index < 0 ? undefined : path.slice(0, index + 1);
}

const getConfig = defineTool({
  name: "get_config",
  description: "Reads the portal's configuration, or the part under `path`.",
  impact: "read",
  openWorld: true,
  input: { path: keys.default([]) },
  effects: readsPortal,
  async run(portal, { path }) {
    const value = valueAt(await readConfig(portal), ...path);
    if (value === undefined) {
      throw new Failure("input", `The portal's configuration has nothing at ${path.join(".")}.`);
    }
    return portal.output(under(path, value));
  },
});

const updateConfig = defineTool({
  name: "update_config",
  description:
    "Sets one value in the portal's configuration. Needs `confirm`. Returns `previous_at_path` to revert with.",
  manual: "After adding a key, `revert_with` holds the arguments that remove it.",
  impact: "change",
  openWorld: true,
  unaudited: ["value"],
  input: {
    path: keys.min(1),
    value: z.unknown().describe("Any JSON. null removes the key."),
    merge: z.boolean().default(false).describe("Merge an object into what is there."),
    confirm: toggle,
  },
  effects: () => changesPortal("admin"),
  plan(portal, { path, value: given, merge, confirm }) {
    requireConfirm(confirm, "Changing the portal's configuration");
    if (given === undefined) throw new Failure("input", "Give a value, or null to remove the key.");
    const hidden = (value: unknown) => valueAt(portal.secrets.hide(under(path, value)), ...path);
    return planOnPortal(portal, async () => {
      const config = await readConfig(portal);
      const before = valueAt(config, ...path);
      const removes = given === null || (given === "null" && typeof before !== "string");
      const rest = removes ? withoutKey(config, path) : undefined;
      if (removes && before === undefined) {
        throw new Failure("input", `The portal's configuration has nothing at ${path.join(".")}.`);
      }
      if (typeof rest === "string") {
        throw new Failure("refused", `${path.join(".")} cannot be removed: ${rest}.`);
      }
      const written = removes ? path.slice(0, -1) : path;
      const current = async () => valueAt(await readConfig(portal), ...written);
      const added = removes ? undefined : firstNewKey(config, path);
      const wayBack = added && withoutKey(config, added);
      const value = rest ?? valueAt(
        portal.secrets.restore(under(path, typedLike(before, given)), under(path, before)),
        ...path,
      );
      if (MASKED.test(JSON.stringify(value))) {
        throw new Failure(
          "input",
          "The value holds the asterisks that the portal shows for a secret. Leave that key out and use merge.",
        );
      }
      const after = removes
        ? undefined
        : merge && isJsonObject(before) && isJsonObject(value)
        ? { ...before, ...value }
        : value;
      const secret = !isDeepStrictEqual(hidden(before), before) || MASKED.test(JSON.stringify(before) ?? "");
      const loses = secret && !holds(after, before);
      const state = JSON.stringify([portal.origin, valueAt(config, ...written)]);
      const isDone = async () => {
        const now = valueAt(await readConfig(portal), ...path);
        return removes ? (now ?? null) === null : holds(now, value) && !holds(before, value);
      };
      const beforeRetry = async () => {
        if (JSON.stringify([portal.origin, await current()]) === state) return;
        throw new Failure(
          "system",
          "The value changed while the portal was turning requests away. Read it again.",
        );
      };
      return {
        preview: {
          title: `${removes ? "Remove" : merge ? "Merge into" : "Set"} ${
            path.join(".")
          } in the portal's configuration`,
          warnings: [
            ...loses
              ? ["The present value holds a secret. If this replaces it, it is not kept anywhere."]
              : [],
            ...typeof wayBack === "string" ? [`This new key cannot be removed again: ${wayBack}.`] : [],
          ],
          diffs: [{
            path: PATH,
            patch: await diffOf(
              before === undefined ? before : under(path, hidden(before)),
              removes ? undefined : under(path, hidden(after)),
            ),
          }],
        },
        approval: { operation: "remote", resources: [portal.origin + PATH], basis: sha256(state) },
        async apply() {
          await sendWrite(
            () =>
              portal.client.send({
                method: "PUT",
                path: PATH,
                body: { path: written, value, merge: merge && !removes },
                sending: "write",
                beforeRetry,
              }),
            "Read the value with get_config.",
            async () => await isDone() || undefined,
          );
          if (removes && !await isDone().catch(() => true)) {
            portal.call.note("The key is still there: the portal has it as a default, or from another file.");
          }
          const revert_with = isJsonObject(wayBack) ? { path: added, value: null, confirm: true } : undefined;
          return portal.output({ previous_at_path: hidden(before) ?? null }, { applied: true, revert_with });
        },
      };
    });
  },
});

export const configTools = [getConfig, updateConfig];
