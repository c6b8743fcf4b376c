/** The portal's own configuration. */
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { sha256 } from "../../../base/digest.ts";
import { Failure } from "../../../base/failure.ts";
import { isJsonObject, valueAt } from "../../../base/json.ts";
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
  impact: "change",
  openWorld: true,
  unaudited: ["value"],
  input: {
    path: keys.min(1),
    value: z.unknown().describe("Any JSON but null."),
    merge: z.boolean().default(false).describe("Merge an object into what is there."),
    confirm: toggle,
  },
  effects: () => changesPortal("admin"),
  plan(portal, { path, value: given, merge, confirm }) {
    requireConfirm(confirm, "Changing the portal's configuration");
    if (given === undefined || given === null) {
      throw new Failure("input", "Give a value. The portal does not take null.");
    }
    const current = async () => valueAt(await readConfig(portal), ...path);
    const hidden = (value: unknown) => valueAt(portal.secrets.hide(under(path, value)), ...path);
    return planOnPortal(portal, async () => {
      const before = await current();
      const value = valueAt(
        portal.secrets.restore(under(path, typedLike(before, given)), under(path, before)),
        ...path,
      );
      if (MASKED.test(JSON.stringify(value))) {
        throw new Failure(
          "input",
          "The value holds the asterisks that the portal shows for a secret. Leave that key out and use merge.",
        );
      }
      const after = merge && isJsonObject(before) && isJsonObject(value) ? { ...before, ...value } : value;
      const secret = !isDeepStrictEqual(hidden(before), before) || MASKED.test(JSON.stringify(before) ?? "");
      const loses = secret && !holds(after, before);
      const state = JSON.stringify([portal.origin, before]);
      const beforeRetry = async () => {
        if (JSON.stringify([portal.origin, await current()]) === state) return;
        throw new Failure(
          "system",
          "The value changed while the portal was turning requests away. Read it again.",
        );
      };
      return {
        preview: {
          title: `${merge ? "Merge into" : "Set"} ${path.join(".")} in the portal's configuration`,
          warnings: loses
            ? [`The present value holds a secret. If this replaces it, it is not kept anywhere.`]
            : [],
          diffs: [{
            path: PATH,
            patch: await diffOf(
              before === undefined ? before : under(path, hidden(before)),
              under(path, hidden(after)),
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
                body: { path, value, merge },
                sending: "write",
                beforeRetry,
              }),
            "Read the value with get_config.",
            async () => holds(await current(), value) && !holds(before, value) || undefined,
          );
          return portal.output({ previous_at_path: hidden(before) ?? null }, { applied: true });
        },
      };
    });
  },
});

export const configTools = [getConfig, updateConfig];
