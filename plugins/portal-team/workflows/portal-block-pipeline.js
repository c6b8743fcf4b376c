export const meta = {
  "name": "portal-block-pipeline",
  "description": "Build a portal block through its code and visual gates"
};

const TIERS = {
  "fast": {"routine":{"model":"haiku","effort":"low"},"making":{"model":"sonnet","effort":"low"},"judging":{"model":"sonnet","effort":"medium"}},
  "standard": {"routine":{"model":"sonnet","effort":"low"},"making":{"model":"sonnet","effort":"medium"},"judging":{"model":"opus","effort":"high"}},
  "max": {"routine":{"model":"sonnet","effort":"high"},"making":{"model":"opus","effort":"high"},"judging":{"model":"opus","effort":"max"}},
};
const WORK = {
  "portal-block-builder": "making",
  "portal-block-stylist": "making",
  "portal-responsive-specialist": "routine",
  "portal-block-debugger": "making",
  "portal-block-adversary": "judging",
  "portal-block-advisor": "judging",
  "portal-data-expert": "judging",
  "portal-theme-designer": "making",
  "portal-bulk-operator": "making",
  "portal-onboarding": "making",
};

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
  agent(task, { agentType: "portal-team:" + role, label: role, schema, ...TIERS[tier][WORK[role]] });

if (!input.spec) throw new Error("spec must say what to build");
const stopped = { type: "string", description: "Only if a write was denied or awaits approval, or the work is impossible: why" };
const REPORT = object({ report: text, stopped }, ["report"]);
const BUILT = object({ ...REPORT.properties, block_id: text, layout_id: text }, ["report"]);

const request = "The request: " + input.spec;
phase("Build");
const built = await ask("portal-block-builder", request + "\nThe page: " + (input.page || "none"), BUILT);
const result = { ready: false, tier, block_id: built?.block_id, layout_id: built?.layout_id, reports: [] };

// Keeps an agent's report, and says whether the work can go on.
function record(role, answer) {
  if (answer) result.reports.push(role + ": " + answer.report);
  if (!answer || answer.stopped) result.stopped = role + ": " + (answer?.stopped ?? "it did not finish");
  return !result.stopped;
}
const task = (what) => [what, "The block: " + result.block_id, request, ...result.reports].join("\n\n");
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
  if (fixes[kind]++ === 2) return result;
  if (!await work("portal-block-debugger", "Fix these findings: " + JSON.stringify(blocking))) return result;
}
// A review that was skipped does not clear the code, nor a fault that was seen on the page.
if (result.code_gate.status !== "passed" || (fixes.visual > 0 && result.visual_gate.status !== "passed")) return result;

phase("Advice");
return { ...result, ready: true, advice: await ask("portal-block-advisor", task("Advise on this block.")) };
