/** The agent team, without a host. tests/hosts/portal_plugin.ts runs it in Claude Code. */
import assert from "node:assert/strict";
import { COMMANDS } from "../../../src/tools/portal/team/commands.ts";
import { pluginFiles } from "../../../src/tools/portal/team/plugin.ts";
import { ROLES } from "../../../src/tools/portal/team/roles.ts";
import { portalWorkspace } from "./support/test_portal.ts";

const FILES = pluginFiles();
const BLOCKING = { findings: [{ issue: "x", evidence: "y", blocking: true }] };
const MINOR = { findings: [{ issue: "z", evidence: "y", blocking: false }] };

/** Runs a workflow. `answers` has each role's answers in turn, by the last word of its name. */
async function runWorkflow(name, args, answers = {}) {
  const calls = [];
  const usual = { builder: { report: "", block_id: "b", layout_id: "p" }, adversary: MINOR };
  const agent = (_task, { agentType, model, effort }) => {
    assert.ok(FILES.has(`agents/${agentType.replace("portal-team:", "")}.md`));
    const role = agentType.split("-").at(-1);
    calls.push({ role, model, effort });
    return answers[role]?.length ? answers[role].shift() : usual[role] ?? { report: "" };
  };
  const source = FILES.get(`workflows/${name}.js`).replace("export ", "");
  const run = new (async () => {}).constructor("args", "agent", "parallel", "phase", source);
  const result = await run(args, agent, (jobs) => Promise.all(jobs.map((job) => job())), () => {});
  return { ...result, calls, order: calls.map(({ role }) => role).join(" ") };
}

const build = (answers, args) =>
  runWorkflow("portal-block-pipeline", { spec: "x", browser: true, ...args }, answers);
const MAKERS = "builder stylist specialist debugger";
const TWO_ROUNDS = "adversary debugger adversary debugger adversary";

Deno.test("each gate sends a block back twice at most, and only a clean one is ready", async () => {
  const outcome = async (...given) => {
    const { ready, order, code_gate, visual_gate } = await build(...given);
    return [ready, order.replace(`${MAKERS} `, ""), code_gate?.status, visual_gate?.status];
  };
  const skipped = { findings: [], skipped: "Not signed in" };
  assert.deepEqual(await outcome(), [true, "adversary adversary advisor", "passed", "passed"]);
  assert.deepEqual(await outcome({ adversary: [BLOCKING, BLOCKING, BLOCKING] }), [
    false,
    TWO_ROUNDS,
    "failed",
    undefined,
  ]);
  const bothGates = "adversary adversary debugger adversary adversary debugger adversary adversary";
  const onPage = [MINOR, BLOCKING, MINOR, BLOCKING];
  assert.deepEqual(await outcome({ adversary: [...onPage, MINOR, BLOCKING] }), [
    false,
    bothGates,
    "passed",
    "failed",
  ]);
  assert.deepEqual(await outcome({ adversary: [BLOCKING, BLOCKING, ...onPage] }), [
    true,
    `adversary debugger adversary debugger ${bothGates} advisor`,
    "passed",
    "passed",
  ]);
  assert.deepEqual(await outcome({}, { browser: false }), [true, "adversary advisor", "passed", "skipped"]);
  assert.equal((await outcome({ builder: [{ report: "", block_id: "b" }] }))[3], "skipped");
  assert.equal((await build({ adversary: [MINOR, skipped] })).ready, true);
  assert.equal((await build({ adversary: [MINOR, BLOCKING, MINOR, skipped] })).ready, false);
  assert.deepEqual(await outcome({ adversary: [null] }), [false, "adversary", "skipped", undefined]);
  assert.deepEqual(await outcome({ stylist: [{ report: "", stopped: "Denied" }] }), [
    false,
    "builder stylist",
    undefined,
    undefined,
  ]);
});

Deno.test("the tier sets each stage's model, and an audit only reviews", async () => {
  const models = async (tier) => [...new Set((await build({}, { tier })).calls.map(({ model }) => model))];
  assert.deepEqual([await models("fast"), await models(), await models("max")], [["sonnet", "haiku"], [
    "sonnet",
    "opus",
  ], ["opus", "sonnet"]]);
  await assert.rejects(models("best"), /fast, standard, max/);
  const audit = await runWorkflow("portal-audit-blocks", '{"block_ids": ["a", "b", "c"]}', {
    adversary: [MINOR, null, BLOCKING],
  });
  assert.equal(audit.order, "adversary adversary adversary advisor");
  assert.deepEqual([audit.findings, audit.incomplete].map((list) => list.map(({ block_id }) => block_id)), [[
    "c",
    "a",
  ], ["b"]]);
});

Deno.test("roles name real tools, reviewers only reading ones, and each is a prompt too", async () => {
  await using ws = portalWorkspace();
  const agent = await ws.connect();
  const reads = new Map(
    (await agent.tools()).map(({ name, annotations }) => [name, annotations.readOnlyHint]),
  );
  const { resources } = await agent.client.listResources();
  const textOf = async (name) => (await agent.client.getPrompt({ name })).messages[0].content.text;
  for (const { name, text } of ROLES) {
    const file = FILES.get(`agents/${name}.md`);
    const tools = [...file.matchAll(/mcp__personal-mcp__(\w+)/g)].map(([, tool]) => tool);
    assert.deepEqual(tools.filter((tool) => !reads.has(tool)), [], name);
    const reviews = /adversary|advisor/.test(name);
    assert.equal(tools.every((tool) => reads.get(tool)) && !file.includes("__computer"), reviews, name);
    for (const [uri] of text.matchAll(/zportal:[\w/-]+/g)) {
      assert.ok(resources.some((each) => each.uri === uri), uri);
    }
    assert.ok(file.includes(text) && (await textOf(name.replaceAll("-", "_"))).includes(text), name);
  }
  const prompt = await textOf("portal_build");
  assert.equal(ROLES.filter(({ text }) => prompt.includes(text)).length, 6);
  assert.match(await textOf("setup_zuar_project"), /configure_project[^]*brief\.md/);
  for (const { workflow } of COMMANDS) assert.ok(!workflow || FILES.has(`workflows/${workflow.name}.js`));
});

Deno.test("install adds the plugin, updates it and keeps what the person changed", async () => {
  await using ws = portalWorkspace();
  const at = (name) => `../.claude/skills/portal-team/${name}`;
  const cli = async (...args) => Object.values(await ws.cli(args)).join("\n");
  const [edited, lost] = ["agents/portal-block-advisor.md", "skills/portal-build/SKILL.md"];
  assert.match(await cli("install", "cursor", "--portal-plugin"), /only for claude-code/);
  ws.write(at("SKILL.md"), "mine");
  assert.match(await cli("install", "claude-code", "--portal-plugin"), /holds something else/);
  Deno.removeSync(ws.path(at("")), { recursive: true });

  await cli("install", "claude-code", "--portal-plugin");
  for (const [name, text] of FILES) assert.equal(ws.read(at(name)), text);
  ws.write(at(edited), "mine");
  Deno.removeSync(ws.path(at(lost)));
  assert.match(await cli("install", "claude-code"), /Kept .*advisor/);
  assert.equal(ws.read(at(lost)), FILES.get(lost));
  await cli("uninstall", "claude-code");
  assert.deepEqual([...FILES.keys()].filter((name) => ws.exists(at(name))), [edited]);
  assert.equal(ws.read(at(edited)), "mine");
});
