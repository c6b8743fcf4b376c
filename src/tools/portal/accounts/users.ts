/** A user's groups and permissions, and the password of the account in use. */
import * as z from "zod";
import { Failure } from "../../../base/failure.ts";
import type { JsonObject } from "../../../base/json.ts";
import { defineTool, type Plan, type Tool } from "../../../gate/tool.ts";
import { heldBy, holdingsPath, ownId, selfLockout } from "../checks/lockout.ts";
import { changesPortal, type Portal, readsPortal } from "../connection/portal.ts";
import { CANNOT_BE_UNDONE, planOnPortal, requireConfirm, sendWrite } from "../connection/writing.ts";
import { recordId, toggle } from "../records/arguments.ts";
import { diffOf } from "../records/diff.ts";
import { kindOf, labelOf } from "../records/kinds.ts";
import { getRecord, Inventory } from "../records/reading.ts";

type Assignable = "group" | "permission";

const USER = kindOf("user");

const getAssignments = (what: Assignable): Tool =>
  defineTool({
    name: `get_user_${what}s`,
    description: `A portal user's ${what}s.`,
    impact: "read",
    openWorld: true,
    input: { user_id: recordId },
    effects: readsPortal,
    run: async (portal, { user_id }) =>
      portal.output(await heldBy(portal, user_id === "me" ? await ownId(portal) : user_id, what)),
  });

const assignment = { user_id: recordId, confirm: toggle, allow_self_lockout: toggle };

const keyOf = (records: readonly JsonObject[]) => records.map(({ id }) => id).sort().join();

function planAssignments(
  portal: Portal,
  what: Assignable,
  ids: readonly string[],
  args: z.output<z.ZodObject<typeof assignment>>,
): Promise<Plan> {
  requireConfirm(args.confirm, `Replacing a user's ${what}s`);
  return planOnPortal(portal, async () => {
    const user = await getRecord(portal, USER, args.user_id);
    const userId = `${user.id}`;
    const held = () => heldBy(portal, userId, what);
    const before = await held();
    const inventory = new Inventory(portal);
    const after: JsonObject[] = [];
    for (const id of new Set(ids)) {
      const record = await inventory.find(what, id);
      if (record === undefined) {
        throw new Failure("input", `The portal has no ${what} ${JSON.stringify(id)}.`);
      }
      after.push(record);
    }
    const losesOwn = before.some(({ id }) => !ids.includes(`${id}`)) && userId === await ownId(portal);
    const names = (records: JsonObject[]) => Object.fromEntries(records.map(({ id, name }) => [id, name]));
    const path = holdingsPath(userId, what);
    const request = {
      method: "PUT",
      path,
      body: { [`${what}s`]: after.map(({ id }) => id) },
      sending: "write",
    } as const;
    const beforeRetry = async () => {
      if ([keyOf(before), keyOf(after)].includes(keyOf(await held()))) return;
      throw new Failure("conflict", `Someone else changed these ${what}s meanwhile. Nothing was written.`);
    };
    return {
      preview: {
        title: `Set the ${what}s of ${labelOf(USER, user)}`,
        warnings: losesOwn
          ? [selfLockout(`takes a ${what} from the account in use`, args.allow_self_lockout)]
          : [],
        diffs: [{ path, patch: await diffOf({ [what]: names(before) }, { [what]: names(after) }) }],
      },
      approval: {
        operation: "remote",
        resources: [portal.origin + path],
        basis: `${portal.origin} ${userId} ${keyOf(before)}`,
      },
      async apply() {
        const done = async () => keyOf(await held()) === keyOf(after) || undefined;
        await sendWrite(
          () => portal.client.send({ ...request, beforeRetry }),
          `Read the ${what}s again.`,
          done,
        );
        return portal.output({ [`${what}s`]: after, previous_ids: before.map(({ id }) => id) }, {
          applied: true,
        });
      },
    };
  });
}

const assigning = { impact: "change", openWorld: true, effects: () => changesPortal("admin") } as const;

const setUserGroups = defineTool({
  ...assigning,
  name: "set_user_groups",
  description: "Replaces all of a portal user's groups. Needs `confirm`.",
  input: { ...assignment, group_ids: z.array(recordId) },
  plan: (portal, args) => planAssignments(portal, "group", args.group_ids, args),
});

const setUserPermissions = defineTool({
  ...assigning,
  name: "set_user_permissions",
  description: "Replaces all of a portal user's own permissions. Needs `confirm`.",
  input: { ...assignment, permission_ids: z.array(recordId) },
  plan: (portal, args) => planAssignments(portal, "permission", args.permission_ids, args),
});

const password = z.string().min(1).max(255);

const changePassword = defineTool({
  ...assigning,
  name: "change_password",
  description: "Changes the password of the portal account in use. Needs `confirm`.",
  input: { old_password: password, new_password: password, confirm: toggle },
  plan(portal, { old_password, new_password, confirm }) {
    requireConfirm(confirm, "Changing the password");
    const body = portal.secrets.restore({ old_password, new_password }, undefined);
    return planOnPortal(portal, async () => {
      const user = await getRecord(portal, USER, "me");
      return {
        preview: { title: `Change the password of ${labelOf(USER, user)}`, warnings: [CANNOT_BE_UNDONE] },
        approval: {
          operation: "remote",
          resources: [`${portal.origin}/auth/passwd`],
          basis: `${portal.origin} ${user.id}`,
        },
        async apply() {
          const send = () =>
            portal.client.send({ method: "POST", path: "/auth/passwd", body, sending: "write" });
          await sendWrite(send, "Try signing in with the new password.");
          return portal.output(user, { applied: true });
        },
      };
    });
  },
});

export const userTools = [
  getAssignments("group"),
  getAssignments("permission"),
  setUserGroups,
  setUserPermissions,
  changePassword,
];
