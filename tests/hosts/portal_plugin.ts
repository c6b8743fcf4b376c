/** The portal's plugin in the real Claude Code, with a scripted model for the main conversation and each agent. */
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { ROLES } from "../../src/tools/portal/team/roles.ts";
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

Deno.test("/portal-build runs the team through its gates", async () => {
  await using portal = await TestPortal.start();
  await using host = new HostRun("claude-code", { config: { portal: { enabled: true } } });
  Object.assign(host.env, portal.env);
  await host.install("--portal-plugin");
  const block = portal.add("blocks", { name: "Orders", type: "html", css: [] });

  const finding = { issue: "Wrong column", evidence: "line 3", blocking: true };
  const reviews = [[finding], [], [finding], []];
  const answer = (value) => ["StructuredOutput", value];
  const scripts = {
    main: () => [
      [ours("get_capabilities"), {}],
      ["Workflow", {
        name: "portal-team:portal-block-pipeline",
        args: { spec: "Orders", browser: true, tier: "fast" },
      }],
    ],
    "portal-block-builder": () => [answer({ report: "Built", block_id: block.id, layout_id: "home" })],
    "portal-block-adversary": () => [
      [ours("get_resource"), { resource: "block", id: block.id }],
      ["ReadMcpResourceTool", { server: "personal-mcp", uri: "zportal://guide/visual-verification" }],
      [ours("update_block"), { block_id: block.id, name: "Changed", dry_run: true }],
      answer({ findings: reviews[started.filter((role) => role.endsWith("adversary")).length - 1] }),
    ],
    "portal-block-advisor": () => [],
  };
  const started = [];
  host.model.choose = (body) => {
    const role = roleOf(body);
    if (role && !body.messages.some(({ role }) => role === "assistant")) started.push(role);
    const script = scripts[role ?? "main"]?.() ?? [answer({ report: "Done" })];
    const [name, args] = script[resultsIn(body).length] ?? [];
    if (!name || !body.tools?.length) return undefined;
    // The main conversation must search for an MCP tool first, which also waits for the server.
    const known = role || body.tools.some((tool) => tool.name === name);
    return known
      ? { name, args, id: "step" }
      : { name: "ToolSearch", args: { query: `select:${name}` }, id: "search" };
  };
  const allowed = ["--allowedTools", "mcp__personal-mcp,Workflow", "--permission-mode", "manual"];
  const printed = await host.run([...allowed, "-p", "/portal-build a quick card of orders"]);

  const of = (role) => host.model.requests.filter((body) => body.tools?.length && roleOf(body) === role);
  const main = of(undefined);
  assert.match(JSON.stringify(main[0].messages), /Choose a tier.*My request: a quick card of orders/);
  assert.match(main[0].model, /sonnet/);
  assert.equal(
    started.map((role) => role.split("-").at(-1)).join(" "),
    "builder stylist specialist debugger adversary debugger adversary adversary debugger adversary advisor",
    printed + JSON.stringify(resultsIn(main.at(-1))),
  );
  assert.match(JSON.stringify(main.at(-1).messages), /ready\\":true/);
  assert.match(of("portal-responsive-specialist")[0].model, /haiku/);
  const [adversary] = of("portal-block-adversary");
  assert.deepEqual([/sonnet/.test(adversary.model), adversary.output_config.effort], [true, "medium"]);

  const [read, guide, write] = resultsIn(of("portal-block-adversary").at(-1)).map((result) =>
    JSON.stringify(result)
  );
  assert.match(read, /Orders/);
  assert.match(guide, /Checking a block in a browser/);
  assert.match(write, /No such tool/);
  const tools = await (await host.ws.connect()).tools();
  const reading = tools.filter(({ annotations }) => annotations.readOnlyHint).map(({ name }) => ours(name));
  for (const body of [...of("portal-block-adversary"), ...of("portal-block-advisor")]) {
    const others = body.tools.map(({ name }) => name).filter((name) => !reading.includes(name));
    assert.deepEqual(others.filter((name) => name !== "StructuredOutput"), ["ReadMcpResourceTool"]);
  }
});
