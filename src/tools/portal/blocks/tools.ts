import * as z from "zod";
import { Failure } from "../../../base/failure.ts";
import { type JsonObject, listAt, objectAt, stringsAt, valueAt } from "../../../base/json.ts";
import { counted } from "../../../base/wording.ts";
import { defineTool, jsonOutput } from "../../../gate/tool.ts";
import { structureProblems, withGrid } from "../checks/structure.ts";
import { changesPortal } from "../connection/portal.ts";
import { requireConfirm } from "../connection/writing.ts";
import { expectedUpdatedAt, recordId, toggle } from "../records/arguments.ts";
import { checkFields } from "../records/fields.ts";
import { kindOf, labelOf, nameOf } from "../records/kinds.ts";
import { planRecords } from "../records/plan.ts";
import { getRecord, type Inventory } from "../records/reading.ts";
import { PENDING_ID, type RecordChange, reviewWrite } from "../records/review.ts";
import { holds } from "../records/sending.ts";
import { effectiveLevels, findingsOf, withCodeAsLists } from "./authoring.ts";
import { binding, blockFields, blockInput, readsCode } from "./input.ts";
import { arranged, clippingWarnings } from "./placement.ts";
import type { Finding } from "./rules.ts";

const BLOCK = kindOf("block");
const CODE = ["json_data", "css"];
const FILES_MANUAL =
  "`html_file` and `css_file` are read through the path policy, so a large block need not be typed out. " +
  "A relative path starts at the project's folder.";

const validateBlock = defineTool({
  name: "validate_block",
  description: "Checks an HTML block against the authoring rules, without contacting the portal.",
  manual: FILES_MANUAL,
  impact: "read",
  unaudited: CODE,
  input: blockInput,
  effects: readsCode,
  async run(files, args, call) {
    const block = withCodeAsLists(await blockFields(call, { files, args }));
    checkFields(BLOCK, block, Object.keys(block));
    const findings = [
      ...structureProblems("block", block).map((message): Finding => ({
        rule: "structure",
        level: "error",
        message,
      })),
      ...await findingsOf(block, effectiveLevels(call.server.settings)),
    ];
    const { error: errors = [], warn: warnings = [] } = Object.groupBy(findings, ({ level }) => level);
    const summary = `${counted(errors.length, "error")}, ${counted(warnings.length, "warning")}`;
    return jsonOutput({ valid: errors.length === 0, errors, warnings, summary });
  },
});

const createBlock = defineTool({
  name: "create_block",
  description: "Creates an HTML block. Read zportal://guide/block-structure first.",
  manual: FILES_MANUAL,
  impact: "add",
  openWorld: true,
  unaudited: CODE,
  input: { ...blockInput, name: z.string() },
  effects: (args) => ({ portal: changesPortal("content"), files: readsCode(args) }),
  async plan({ portal, files }, args, call) {
    const body = { type: "html", ...await blockFields(call, { files, args, origin: portal.origin }) };
    return planRecords(portal, async (inventory) => ({
      changes: [await reviewWrite(inventory, { kind: BLOCK, body, mode: "merge" })],
    }));
  },
});

const updateBlock = defineTool({
  name: "update_block",
  description: "Changes the given fields of an HTML block and keeps the rest, its query bindings included.",
  manual: FILES_MANUAL,
  impact: "change",
  openWorld: true,
  unaudited: CODE,
  input: {
    block_id: recordId,
    ...blockInput,
    merge_tags: toggle.describe("Add `tags` to the present ones."),
    expected_updated_at: expectedUpdatedAt,
  },
  effects: (args) => ({ portal: changesPortal("content"), files: readsCode(args) }),
  async plan({ portal, files }, args, call) {
    const given = await blockFields(call, { files, args, origin: portal.origin });
    return planRecords(portal, async (inventory) => {
      const before = await getRecord(portal, BLOCK, args.block_id);
      if (before.type !== "html") {
        throw new Failure("input", `${labelOf(BLOCK, before)} is not an HTML block. Use update_resource.`);
      }
      const tags = args.merge_tags && args.tags &&
        { tags: [...new Set([...stringsAt(before, "tags"), ...args.tags])] };
      return {
        changes: [
          await reviewWrite(
            inventory,
            { kind: BLOCK, before, body: { ...given, ...tags }, mode: "merge" },
            args,
          ),
        ],
      };
    });
  },
});

/** A saved query on a datasource: the one that an earlier call made, or a change that makes it. */
async function queryOn(
  inventory: Inventory,
  block: JsonObject,
  id: string,
  sql: string,
): Promise<RecordChange | string> {
  const body = { name: `${nameOf(block)} data`, datasources: [{ id, alias: "datasource" }], raw_sql: sql };
  const same = (await inventory.all("query")).find((query) => holds(query, body));
  return same ? `${same.id}` : reviewWrite(inventory, { kind: kindOf("query"), body, mode: "merge" });
}

const bindBlockQuery = defineTool({
  name: "bind_block_query",
  description: "Makes one query a block's only binding: a saved `query_id`, or a new one on `datasource_id`.",
  manual: "For several bindings, give `ui_queries` to `update_block`.",
  impact: "change",
  openWorld: true,
  input: {
    block_id: recordId,
    query_id: recordId.optional(),
    datasource_id: recordId.optional(),
    sql: z.string().optional().describe("Default: SELECT * FROM datasource"),
    page_size: z.int().min(0).optional().describe("Default: all rows."),
    expected_updated_at: expectedUpdatedAt,
  },
  effects: () => changesPortal("content"),
  plan(portal, { block_id, query_id, datasource_id, sql, page_size, ...overrides }) {
    if ((query_id === undefined) === (datasource_id === undefined) || (query_id && sql)) {
      throw new Failure("input", "Give either query_id, or datasource_id with an optional sql.");
    }
    return planRecords(portal, async (inventory) => {
      const before = await getRecord(portal, BLOCK, block_id);
      const query = query_id ??
        await queryOn(inventory, before, `${datasource_id}`, sql ?? "SELECT * FROM datasource");
      const id = typeof query === "string" ? query : PENDING_ID;
      const present = listAt(before, "ui_queries").find((entry) => valueAt(entry, "query_id") === id);
      const entry = binding({
        ...objectAt(present),
        enabled: true,
        query_id: id,
        ...page_size !== undefined && { page_size },
      });
      const bind = await reviewWrite(inventory, {
        kind: BLOCK,
        before,
        body: { ui_queries: [entry] },
        mode: "replace",
      }, overrides);
      return { changes: typeof query === "string" ? [bind] : [query, bind] };
    });
  },
});

const box = z.object({
  left: z.number().min(0),
  top: z.number().min(0),
  width: z.number().positive(),
  height: z.number().positive(),
  zIndex: z.int(),
}).partial();

const placeBlocks = defineTool({
  name: "place_blocks",
  description:
    "Adds, moves, hides or removes blocks on a page in one write. Sizes are percentages of its grid.",
  manual:
    "A new block goes below the lowest one, at full width and height 50. `position` sets every breakpoint; " +
    "its `lg`, `md` and `sm` set one. `replace` needs `confirm` and leaves only the listed blocks, where they were.",
  impact: "change",
  openWorld: true,
  input: {
    layout_id: recordId,
    blocks: z.array(z.object({
      block_id: recordId,
      position: box.extend({ lg: box.optional(), md: box.optional(), sm: box.optional() }).optional(),
      height: z.number().positive().optional(),
      hidden: toggle,
    })).max(500).default([]),
    remove: z.array(recordId).max(500).default([]),
    mode: z.enum(["merge", "replace"]).default("merge"),
    confirm: toggle,
    expected_updated_at: expectedUpdatedAt,
  },
  effects: () => changesPortal("content"),
  plan(portal, { layout_id, blocks, remove, mode, confirm, ...overrides }) {
    if (mode === "replace") requireConfirm(confirm, "Replacing a page's blocks");
    const kind = kindOf("layout");
    return planRecords(portal, async (inventory) => {
      const before = await getRecord(portal, kind, layout_id);
      const page = objectAt(withGrid("layout", before, before), "json_data");
      const grid = arranged(objectAt(page, "grid"), { blocks, remove, replace: mode === "replace" });
      const change = await reviewWrite(inventory, {
        kind,
        before,
        body: { json_data: { ...page, grid } },
        mode: "replace",
      }, overrides);
      return {
        title: `Place blocks on ${labelOf(kind, before)}`,
        changes: [{ ...change, warnings: [...change.warnings, ...clippingWarnings(grid)] }],
      };
    });
  },
});

export const blockTools = [validateBlock, createBlock, updateBlock, bindBlockQuery, placeBlocks];
