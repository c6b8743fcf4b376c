import { join } from "node:path";
import * as z from "zod";
import { Failure } from "../../../base/failure.ts";
import { type JsonObject, listAt, stringsAt, valueAt } from "../../../base/json.ts";
import { counted } from "../../../base/wording.ts";
import type { Call } from "../../../gate/call.ts";
import { defineTool } from "../../../gate/tool.ts";
import type { CheckedPath } from "../../../policy/paths.ts";
import { dependentsOf, referencesOf } from "../checks/references.ts";
import { changesPortal, Connections, readsInProject, readsPortal } from "../connection/portal.ts";
import { readSettingsFile } from "../connection/project.ts";
import { toggle } from "../records/arguments.ts";
import { type KindName, kindOf, labelOf, nameOf } from "../records/kinds.ts";
import { planRecords } from "../records/plan.ts";
import { getRecord, Inventory } from "../records/reading.ts";
import { reviewDelete } from "../records/review.ts";
import { checkRecords, scoreOf } from "./findings.ts";

const limit = z.int().min(1).max(1000).default(100);

const validatePortal = defineTool({
  name: "validate_portal",
  description:
    "Checks the whole portal for broken structure, dangling references, authoring faults and unscoped SQL.",
  impact: "read",
  openWorld: true,
  input: { limit },
  effects: readsPortal,
  async run(portal, { limit }) {
    const kinds = [
      "layout",
      "partial",
      "theme",
      "block",
      "query",
      "datasource",
      "db_modification",
      "system",
    ] as const;
    const reports = await checkRecords(new Inventory(portal), kinds);
    const issues = reports.flatMap(({ findings, ...record }) =>
      findings.map((finding) => ({ ...record, ...finding }))
    );
    const { error: errors = [], warn: warnings = [] } = Object.groupBy(issues, ({ level }) => level);
    return portal.output([...errors, ...warnings].slice(0, limit), {
      valid: errors.length === 0,
      records_checked: reports.length,
      errors: errors.length,
      warnings: warnings.length,
      left_out: Math.max(0, issues.length - limit),
    }, JSON.stringify);
  },
});

const BASELINE = "baseline.json";
const savedBaseline = z.object({ saved_at: z.string(), scores: z.record(z.string(), z.number()) });

const scorePortal = defineTool({
  name: "score_portal",
  description: "Scores each block and page from 0 to 100, worst first, and compares with the saved baseline.",
  manual: "A record starts at 100 and loses 25 for each error and 5 for each warning of `validate_portal`. " +
    "The baseline is kept in personal-mcp's own state, one for each portal.",
  impact: "control",
  openWorld: true,
  input: { save_baseline: toggle.describe("Make these scores the baseline."), limit },
  effects: readsPortal,
  async run(portal, { save_baseline, limit }) {
    const baseline = readSettingsFile(join(portal.state.folder, BASELINE), savedBaseline);
    const records = (await checkRecords(new Inventory(portal), ["block", "layout"])).map((report) => {
      const { findings, ...record } = report;
      const [score, was] = [scoreOf(report), baseline?.scores[record.id]];
      return {
        ...record,
        score,
        delta: was === undefined ? undefined : score - was,
        rules: findings.map(({ rule }) => rule),
      };
    }).sort((a, b) => Math.min(0, a.delta ?? 0) - Math.min(0, b.delta ?? 0) || a.score - b.score);
    const scores = Object.fromEntries(records.map(({ id, score }) => [id, score]));
    if (save_baseline) {
      portal.state.write(BASELINE, JSON.stringify({ saved_at: new Date().toISOString(), scores }));
    }
    return portal.output(records.slice(0, limit), {
      score: records.length
        ? Math.round(records.reduce((sum, { score }) => sum + score, 0) / records.length)
        : null,
      baseline: baseline === undefined ? null : {
        saved_at: baseline.saved_at,
        worse: records.filter(({ delta = 0 }) => delta < 0).length,
        better: records.filter(({ delta = 0 }) => delta > 0).length,
        added: records.filter(({ delta }) => delta === undefined).length,
        removed: Object.keys(baseline.scores).filter((id) => !Object.hasOwn(scores, id)).length,
      },
      baseline_saved: save_baseline ?? false,
      left_out: Math.max(0, records.length - limit),
    }, JSON.stringify);
  },
});

const SCRATCH_KINDS: readonly KindName[] = [
  "layout",
  "partial",
  "block",
  "query",
  "theme",
  "snippet",
  "dashboard",
];
const MAX_DELETES = 50;

function isScratch(record: JsonObject): boolean {
  return /^tmp · /i.test(nameOf(record) ?? "") || stringsAt(record, "tags").includes("scratch");
}

/** A time without a zone is read as UTC, not as this machine's. NaN if the record has none. */
function hoursSinceChange({ updated_at, created_at }: JsonObject): number {
  const time = `${updated_at ?? created_at}`;
  return (Date.now() - Date.parse(/(Z|[+-]\d\d:?\d\d)$/i.test(time) ? time : `${time}Z`)) / 3_600_000;
}

const cleanupScratch = defineTool({
  name: "cleanup_scratch",
  description: 'Lists unused, old content named "tmp · …" or tagged "scratch". With `confirm`, deletes it.',
  manual:
    `A call deletes at most ${MAX_DELETES} records. What only a deleted record used goes in the next call.`,
  impact: "change",
  openWorld: true,
  input: { min_age_hours: z.number().min(0).default(24), confirm: toggle },
  effects: ({ confirm }) => confirm ? changesPortal("content") : readsPortal(),
  plan: (portal, { min_age_hours, confirm }) =>
    planRecords(portal, async (inventory) => {
      const changes = [], details = [];
      for (const kind of SCRATCH_KINDS.map(kindOf)) {
        for (const listed of (await inventory.all(kind.name)).filter(isScratch)) {
          const id = `${listed.id}`;
          const [user] = await dependentsOf(inventory, { kind: kind.name, id });
          const before = await getRecord(portal, kind, id);
          const hours = hoursSinceChange(before);
          const kept = user
            ? `used by ${user}`
            : Number.isNaN(hours)
            ? "its age is unknown"
            : hours < min_age_hours
            ? `changed within ${counted(min_age_hours, "hour")}`
            : changes.length === MAX_DELETES
            ? "left for the next call"
            : undefined;
          details.push(
            `${kept ? "Kept" : confirm ? "Delete" : "With confirm: true, deletes"} ${
              labelOf(kind, before)
            } (${id})${kept ? `: ${kept}` : ""}`,
          );
          if (confirm && !kept) changes.push(await reviewDelete(inventory, { kind, before }));
        }
      }
      return { title: `Delete ${counted(changes.length, "scratch record")}`, changes, details };
    }),
});

const LIFECYCLE_RULES = [
  "no_deprecated_data_api",
  "no_data_polling",
  "no_amcharts_loader",
  "require_loaded_callback",
  "require_query_binding",
];
const scope = z.looseObject({
  layout_ids: z.array(z.string()).default([]),
  block_ids: z.array(z.string()).default([]),
});

function parseScope(text: string): z.output<typeof scope> {
  try {
    return scope.parse(JSON.parse(text));
  } catch {
    throw new Failure(
      "input",
      'The scope file must be JSON of the form {"layout_ids": […], "block_ids": […]}.',
    );
  }
}

const SAVED_SCOPE = ".zuar-portal/migration-scope.json";

async function savedScope(call: Call): Promise<CheckedPath | undefined> {
  if (call.server.service(Connections).workingFolder(call) === undefined) return undefined;
  const path = await call.check(readsInProject(SAVED_SCOPE));
  const [type] = await call.job("read.types", { paths: [path] });
  return type === "file" ? path : undefined;
}

const migrationPreflight = defineTool({
  name: "migration_preflight",
  description: "Reports which blocks need work for the 1.18 block lifecycle, and what stands in the way.",
  manual: 'The scope file is `{"layout_ids": […], "block_ids": […]}`. It defaults to the project\'s ' +
    `\`${SAVED_SCOPE}\`. Without one, with both lists empty or with \`whole_portal\`, every block is in scope.`,
  impact: "read",
  openWorld: true,
  input: {
    scope_file: z.string().optional(),
    whole_portal: toggle.describe("Ignore the saved scope."),
    limit,
  },
  effects: ({ scope_file }) => ({
    portal: readsPortal(),
    path: scope_file === undefined ? undefined : readsInProject(scope_file),
  }),
  async run({ portal, path: named }, { whole_portal, limit }, call) {
    if (named && whole_portal) throw new Failure("input", "Give scope_file or whole_portal, not both.");
    const path = whole_portal ? undefined : named ?? await savedScope(call);
    const inventory = new Inventory(portal);
    const { layout_ids, block_ids } = parseScope(path ? await call.job("read.wholeText", { path }) : "{}");
    const ids = new Set([...layout_ids, ...block_ids]);
    for (const id of block_ids) await getRecord(portal, kindOf("block"), id);
    for (const id of layout_ids) {
      for (const block of referencesOf("layout", await getRecord(portal, kindOf("layout"), id))) {
        ids.add(block.id);
      }
    }
    const always = Object.fromEntries(LIFECYCLE_RULES.map((rule) => [rule, "warn"] as const));
    const reports = (await checkRecords(inventory, ["layout", "block"], always)).filter(({ id }) =>
      ids.size === 0 || ids.has(id)
    );
    const records = [];
    for (const { findings, ...report } of reports) {
      const work = findings.filter(({ rule }) => LIFECYCLE_RULES.includes(rule)).map(({ rule }) => rule);
      const bindings = listAt(await inventory.find(report.resource, report.id), "ui_queries");
      if (bindings.some((entry) => valueAt(entry, "page_size") === 50)) {
        work.push("page_size_50_may_cut_rows");
      }
      const blockers = findings.filter(({ level }) => level === "error").map(({ rule, message }) =>
        `${rule}: ${message}`
      );
      if (work.length + blockers.length > 0) records.push({ ...report, work, blockers });
    }
    const version = valueAt(await portal.get("/api/version"), "data", "portal");
    return portal.output({ version, records: records.slice(0, limit) }, {
      scope_file: path ?? null,
      in_scope: reports.length,
      need_work: records.filter(({ work }) => work.length > 0).length,
      blocked: records.filter(({ blockers }) => blockers.length > 0).length,
      writes: portal.setup.closed.content ?? "allowed",
      left_out: Math.max(0, records.length - limit),
    });
  },
});

export const maintenanceTools = [validatePortal, scorePortal, cleanupScratch, migrationPreflight];
