/** The portal's plugin in the real Claude Code, with a scripted model for the main conversation and each agent. */
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { BRIEF, ROLES } from "../../src/tools/portal/team/roles.ts";
import { eventually } from "../support/programs.ts";
import { TestPortal } from "../tools/portal/support/test_portal.ts";
import { HostRun } from "./hosts.ts";

const REPOSITORY = fileURLToPath(new URL("../..", import.meta.url));
const ours = (tool) => `mcp__personal-mcp__${tool}`;
const parts = ({ content }) => typeof content === "string" ? [{ text: content }] : content;
const roleOf = ({ system }) =>
  ROLES.find(({ text }) => JSON.stringify(system).includes(text.slice(0, 50)))?.name;
const resultsIn = ({ messages }) =>
  messages.flatMap(parts).filter(({ tool_use_id }) => tool_use_id?.startsWith("step"));

Deno.test("Claude Code's validator accepts the plugin and the marketplace", async () => {
  await using host = new HostRun("claude-code");
  for (const path of ["", "plugins/portal-team"]) {
    assert.match(await host.run(["plugin", "validate", "--strict", REPOSITORY + path]), /Validation passed/);
  }
  await host.run(["plugin", "marketplace", "add", REPOSITORY]);
  await host.run(["plugin", "install", "portal-team@personal-mcp"]);
  assert.match(await host.run(["plugin", "details", "portal-team"]), /portal-block-adversary/);
});

const ALLOWED = ["--allowedTools", "Workflow,Agent", "--permission-mode", "manual"];
const CAPABILITIES = [ours("get_capabilities"), {}];
const answer = (value) => ["StructuredOutput", value];

/** Claude Code with the plugin, and a portal. `play` takes a function for each role, which gives its calls. */
async function team() {
  const portal = await TestPortal.start();
  const host = new HostRun("claude-code", { config: { portal: { enabled: true } } });
  Object.assign(host.env, portal.env);
  await host.install("--portal-plugin", "--pre-approve");
  const started = [];
  const play = (scripts) => {
    host.model.choose = (body) => {
      if (!body.tools?.length) return undefined;
      const role = roleOf(body);
      if (role && !body.messages.some(({ role }) => role === "assistant")) {
        started.push(role.split("-").at(-1));
      }
      const script = scripts[role ?? "main"]?.() ?? [answer({ report: "Done" })];
      const [name, args] = script[resultsIn(body).length] ?? [];
      if (!name || role || body.tools.some((tool) => tool.name === name)) {
        return name && { name, args, id: "step" };
      }
      // The main conversation must search for an MCP tool first, which also waits for the server.
      return { name: "ToolSearch", args: { query: `select:${name}` }, id: "search" };
    };
  };
  return {
    portal,
    host,
    started,
    play,
    requestsOf: (role) => host.model.requests.filter((body) => body.tools?.length && roleOf(body) === role),
    async [Symbol.asyncDispose]() {
      await host[Symbol.asyncDispose]();
      await portal[Symbol.asyncDispose]();
    },
  };
}

Deno.test("/portal-build runs the team through its gates, and the person approves once", async () => {
  await using session = await team();
  const { portal, host, started, play, requestsOf } = session;
  const id = () => portal.all("blocks")[0]?.id;
  const finding = { issue: "Wrong column", evidence: "line 3", blocking: true };
  const reviews = [[finding], [], [finding], [], []];
  const args = { spec: "Orders", browser: true, tier: "fast" };
  play({
    main: () => [CAPABILITIES, ["Workflow", { name: "portal-team:portal-block-pipeline", args }]],
    "portal-block-builder": () => [
      [ours("create_block"), { name: "Orders", json_data: { html: "<p>4</p>" } }],
      answer({ report: "Built", block_id: id(), layout_id: "home" }),
    ],
    "portal-block-stylist":
      () => [[ours("update_block"), { block_id: id(), css: ".a {}" }], answer({ report: "Styled" })],
    "portal-block-adversary": () => [answer({
      findings: reviews[started.filter((role) => role === "adversary").length - 1],
    })],
    "portal-block-advisor": () => [],
  });
  const screen = host.interactive([], {
    args: ALLOWED.slice(0, 2),
    prompt: "/portal-build a quick card of orders",
  });
  await screen.shows(/Create block "Orders"[^]*Allow this/);
  await screen.press("Right", "Down", "Down", "Space", "Enter", "Enter");
  await eventually(() => /ready\\":true/.test(JSON.stringify(requestsOf(undefined).at(-1))), 120)
    .catch(() => assert.fail(`${started}\n${screen.text}`));

  assert.deepEqual(portal.all("blocks").map(({ name, css }) => [name, css]), [["Orders", [".a {}"]]]);
  assert.equal(
    started.join(" "),
    "builder stylist specialist debugger adversary debugger adversary adversary debugger adversary adversary advisor",
  );
  const [main] = requestsOf(undefined), [adversary] = requestsOf("portal-block-adversary");
  assert.match(JSON.stringify(main.messages), /Choose a tier.*My request: a quick card of orders/);
  assert.match(`${main.model} ${requestsOf("portal-responsive-specialist")[0].model}`, /sonnet.*haiku/);
  assert.match(`${adversary.model} ${adversary.output_config.effort}`, /sonnet.* medium/);
});

Deno.test("/portal-audit's reviewers can read, and have no tool that writes", async () => {
  await using session = await team();
  const { portal, host, started, play, requestsOf } = session;
  const { id } = portal.add("blocks", { name: "Orders", type: "html", css: [] });
  play({
    main: () => [CAPABILITIES, ["Workflow", {
      name: "portal-team:portal-audit-blocks",
      args: { block_ids: [id] },
    }]],
    "portal-block-adversary": () => [
      [ours("get_resource"), { resource: "block", id }],
      ["ReadMcpResourceTool", { server: "personal-mcp", uri: "zportal://guide/visual-verification" }],
      [ours("update_block"), { block_id: id, name: "Changed", dry_run: true }],
      answer({ findings: [{ issue: "It is empty", evidence: "no html", blocking: true }] }),
    ],
    "portal-block-advisor": () => [],
  });
  await host.run([...ALLOWED, "-p", "/portal-audit"]);

  assert.deepEqual(started, ["adversary", "advisor"]);
  assert.match(JSON.stringify(requestsOf(undefined).at(-1).messages), /It is empty/);
  const adversary = requestsOf("portal-block-adversary").at(-1);
  assert.match(`${adversary.model} ${adversary.output_config.effort}`, /opus.* high/);
  assert.match(JSON.stringify(resultsIn(adversary)), /Orders.*Checking a block in a browser.*No such tool/);
  const tools = await (await host.ws.connect()).tools();
  const reading = tools.filter(({ annotations }) => annotations.readOnlyHint).map(({ name }) => ours(name));
  for (const body of [adversary, ...requestsOf("portal-block-advisor")]) {
    const others = body.tools.map(({ name }) => name).filter((name) => !reading.includes(name));
    assert.deepEqual(others.filter((name) => name !== "StructuredOutput"), ["ReadMcpResourceTool"]);
  }
});

Deno.test("/portal-setup hands over to the onboarding agent, which may write the brief", async () => {
  await using session = await team();
  const { host, play, requestsOf } = session;
  const task = { description: "Brief", prompt: "We sell hats.", run_in_background: false };
  play({
    main: () => [CAPABILITIES, ["Agent", { ...task, subagent_type: "portal-team:portal-onboarding" }]],
    "portal-onboarding":
      () => [[ours("fs_write"), { path: host.ws.path(BRIEF), content: "Hats", dry_run: true }]],
  });
  await host.run([...ALLOWED, "-p", "/portal-setup"]);
  assert.match(JSON.stringify(requestsOf(undefined)[0].messages), /configure_project/);
  const onboarding = requestsOf("portal-onboarding").at(-1);
  assert.match(`${onboarding.model} ${onboarding.output_config.effort}`, /sonnet.* medium/);
  assert.match(JSON.stringify(resultsIn(onboarding)), /Dry run.*brief\.md/);
});
