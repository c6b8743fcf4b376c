export const meta = {
  "name": "portal-audit-blocks",
  "description": "Review portal blocks and rank the findings"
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
