/**
 * Scripts for Claude Code's Workflow tool, which supplies `args`, `agent`, `parallel` and `phase`. As code, the
 * gates hold whatever a model would rather do.
 */
import { ROLES } from "./roles.ts";
import { FIX_ROUNDS, TIERS } from "./tiers.ts";

const table = (entries: readonly (readonly [string, unknown])[]): string =>
  `{\n${entries.map(([key, value]) => `  ${JSON.stringify(key)}: ${JSON.stringify(value)},\n`).join("")}}`;

function script(plugin: string, meta: { name: string; description: string }, body: string): [string, string] {
  return [
    meta.name,
    `export const meta = ${JSON.stringify(meta, null, 2)};

const TIERS = ${table(Object.entries(TIERS))};
const WORK = ${table(ROLES.map(({ name, work }) => [name, work]))};

const input = typeof args === "string" ? JSON.parse(args) : args ?? {};
const tier = input.tier ?? "standard";
if (!Object.hasOwn(TIERS, tier)) throw new Error("tier must be one of " + Object.keys(TIERS).join(", "));

const object = (properties, required) => ({ type: "object", properties, required });
const text = { type: "string" };
const FINDING = object({ issue: text, evidence: text, blocking: { type: "boolean" } }, ["issue", "evidence", "blocking"]);
const REVIEW = object({
  findings: { type: "array", items: FINDING },
  skipped: { type: "string", description: "Only if the review could not be made: why" },
}, ["findings"]);

// Null if the agent failed or the person skipped it.
const ask = (role, task, schema) =>
  agent(task, { agentType: "${plugin}:" + role, label: role, schema, ...TIERS[tier][WORK[role]] });
${body}`,
  ];
}

const PIPELINE = `
if (!input.spec) throw new Error("spec must say what to build");
const stopped = { type: "string", description: "Only if a write was denied or awaits approval, or the work is impossible: why" };
const REPORT = object({ report: text, stopped }, ["report"]);
const BUILT = object({ ...REPORT.properties, block_id: text, layout_id: text }, ["report"]);

const request = "The request: " + input.spec;
phase("Build");
const built = await ask("portal-block-builder", request + "\\nThe page: " + (input.page || "none"), BUILT);
const result = { ready: false, tier, block_id: built?.block_id, layout_id: built?.layout_id, reports: [] };

// Keeps an agent's report, and says whether the work can go on.
function record(role, answer) {
  if (answer) result.reports.push(role + ": " + answer.report);
  if (!answer || answer.stopped) result.stopped = role + ": " + (answer?.stopped ?? "it did not finish");
  return !result.stopped;
}
const task = (what) => [what, "The block: " + result.block_id, request, ...result.reports].join("\\n\\n");
const work = async (role, what) => record(role, await ask(role, task(what), REPORT));

// Returns the blocking findings, and keeps the review as its gate's result.
const fixes = { code: 0, visual: 0 };
async function review(kind) {
  phase(kind + " gate");
  const answer = await ask("portal-block-adversary", task("Make a " + kind + " review."), REVIEW) ??
    { findings: [], skipped: "The reviewer did not finish." };
  const blocking = answer.findings.filter((finding) => finding.blocking);
  const status = blocking.length > 0 ? "failed" : answer.skipped ? "skipped" : "passed";
  result[kind + "_gate"] = { status, fixes: fixes[kind], ...answer };
  return blocking;
}

if (!record("portal-block-builder", built)) return result;
if (!built.block_id) return { ...result, stopped: "No block was created." };
for (const role of ["portal-block-stylist", "portal-responsive-specialist", "portal-block-debugger"]) {
  if (!await work(role, "Do your part for this new block.")) return result;
}
const unseen = input.browser !== true ? "No browser is set up." : !built.layout_id && "The block is on no page.";
if (unseen) result.visual_gate = { status: "skipped", skipped: unseen };

// Every fix is new code, so it goes through the code gate again.
while (true) {
  let kind = "code";
  let blocking = await review(kind);
  if (result.code_gate.status === "passed" && !unseen) blocking = await review(kind = "visual");
  if (blocking.length === 0) break;
  if (fixes[kind]++ === ${FIX_ROUNDS}) return result;
  if (!await work("portal-block-debugger", "Fix these findings: " + JSON.stringify(blocking))) return result;
}
// A review that was skipped does not clear the code, nor a fault that was seen on the page.
if (result.code_gate.status !== "passed" || (fixes.visual > 0 && result.visual_gate.status !== "passed")) return result;

phase("Advice");
return { ...result, ready: true, advice: await ask("portal-block-advisor", task("Advise on this block.")) };
`;

const AUDIT = `
if (!Array.isArray(input.block_ids)) throw new Error("block_ids must be a list");
const ids = [...new Set(input.block_ids)];
const what = input.browser === true ? "a code review and a visual review" : "a code review";

phase("Review");
const reviews = await parallel(ids.map((id) => () => ask("portal-block-adversary", "Make " + what + " of block " + id, REVIEW)));
const findings = ids.flatMap((block_id, i) => reviews[i]?.findings.map((finding) => ({ block_id, ...finding })) ?? [])
  .sort((a, b) => b.blocking - a.blocking);
const incomplete = ids.map((block_id, i) => ({ block_id, why: reviews[i] ? reviews[i].skipped : "The reviewer did not finish." }))
  .filter(({ why }) => why);

phase("Rank");
const ranking = findings.length === 0 ? null : await ask(
  "portal-block-advisor",
  "Rank all of these findings by the harm that they do to viewers: " + JSON.stringify(findings),
);
return { tier, findings, incomplete, ranking };
`;

/** Each script, by its workflow's name. */
export function workflows(plugin: string): Map<string, string> {
  return new Map([
    script(plugin, {
      name: "portal-block-pipeline",
      description: "Build a portal block through its code and visual gates",
    }, PIPELINE),
    script(
      plugin,
      { name: "portal-audit-blocks", description: "Review portal blocks and rank the findings" },
      AUDIT,
    ),
  ]);
}
