/** What a project's folder and file decide, and the ways to set one up. */
import assert from "node:assert/strict";
import { spawn } from "@lydell/node-pty";
import { manifest } from "../../../scripts/ship/mcpb.ts";
import { TARGETS } from "../../../scripts/ship/targets.ts";
import { eventually, git, run, testWith } from "../../support/programs.ts";
import { launch, Workspace } from "../../support/workspace.ts";
import { connected, html, parsed, portalWorkspace, TestPortal } from "./support/test_portal.ts";

const CONFIG = "acme/.zuar-portal/config.json";

testWith(["git"], "a project inside the allowed folder", async (t) => {
  await using session = await connected({ files: { "a.html": "wrong", "acme/a.html": "right" } });
  const { portal, ws, agent, data, result } = session;
  const login = { portal_url: portal.url, api_key: portal.key, user_id: portal.me.id };
  await agent.ok("configure_project", { folder: ws.path("acme"), ...login });

  await t.step("a relative path starts at the project", async () => {
    const css_file = "styles/a.css";
    ws.write(`acme/${css_file}`, ".a {}");
    const block = await data("create_block", { name: "A", html_file: "a.html", css_file });
    assert.deepEqual([block.json_data.html, block.css], [["right"], [".a {}"]]);
    await agent.fails("validate_block", { html_file: "../../a.html" }, /Access denied/);
    await agent.fails("validate_block", { html_file: ".zuar-portal/config.json" }, /Access denied/);
  });

  await t.step("the preflight finds the saved scope", async () => {
    const { id } = portal.add("blocks", { name: "B", ...html("x") });
    const inScope = async (args) => (await result("migration_preflight", args)).in_scope;
    assert.equal(await inScope({}), 2);
    const scope_file = ".zuar-portal/migration-scope.json";
    ws.write(`acme/${scope_file}`, JSON.stringify({ block_ids: [id] }));
    assert.deepEqual([await inScope({}), await inScope({ scope_file })], [1, 1]);
    assert.equal(await inScope({ whole_portal: true }), 2);
  });

  await t.step("no write sends a block without a list of css", async () => {
    const old = () => portal.add("blocks", { name: "Old", ...html("x") }).id;
    const datasource_id = portal.add("datasources", { name: "D", sql: "SELECT 1" }).id;
    const id = old();
    for (
      const [tool, args] of [
        ["create_block", { name: "Bare" }],
        ["create_resource", { resource: "block", body: { name: "Null", type: "html", css: null } }],
        ["update_block", { block_id: id, name: "New" }],
        ["restore_resource", { resource: "block", id }],
        ["update_block", { block_id: old(), css: [] }],
        ["bind_block_query", { block_id: old(), datasource_id }],
      ]
    ) assert.deepEqual([await data(tool, args)].flat().at(-1).css, [], tool);
    assert.equal(portal.get("blocks", id).name, "Old");
  });

  await t.step("every kind of dry run says applied: false", async () => {
    portal.add("db_modifications", { name: "m", sql: "DELETE FROM orders WHERE id = 1" });
    const writes = portal.writes.length;
    for (
      const [tool, args] of [
        ["delete_resource", { resource: "block", id: portal.all("blocks")[0].id, confirm: true }],
        ["run_db_modification", { name: "m", confirm: true }],
        ["update_config", { path: ["system", "title"], value: "x", confirm: true }],
        ["change_password", { old_password: "first", new_password: "second-one", confirm: true }],
        ["snapshot_portal", {}],
        ["cleanup_scratch", {}],
        ["configure_project", { ui: false }],
      ]
    ) {
      const { applied, data } = await result(tool, { ...args, dry_run: true });
      assert.ok(applied === false && data.title && !JSON.stringify(data).includes("second-one"), tool);
    }
    assert.equal(portal.writes.length, writes);
  });

  await t.step("a config key that was added can be removed again", async () => {
    const before = structuredClone(portal.config);
    const set = (path, value) => result("update_config", { path, value, confirm: true });
    const { data: { previous_at_path } } = await set(["system", "motto"], "Hi");
    await set(["system", "motto"], previous_at_path);
    assert.deepEqual(portal.config, before);
    await agent.ok("update_config", (await set(["system", "banner", "text"], "Hi")).revert_with);
    assert.deepEqual(portal.config, before);

    portal.config.system.smtp.password = "**********";
    for (const path of [["top"], ["system", "motto"]]) {
      assert.equal((await set(path, 1)).revert_with, undefined);
      assert.match(agent.prompts.at(-1).message, /cannot be removed again/);
      await agent.fails("update_config", { path, value: null, confirm: true }, /cannot be removed/);
    }
    await agent.fails("update_config", { path: ["system", "title"], confirm: true }, /value/);
  });

  await t.step("the access scope closes a set, also to the tools for any record", async () => {
    ws.write(CONFIG, JSON.stringify({ ...JSON.parse(ws.read(CONFIG)), tools: { disable: ["Users", "vc"] } }));
    await agent.fails("snapshot_portal", {}, /access scope leaves out the version history/);
    await agent.fails("get_user_groups", { user_id: portal.me.id }, /access scope/);
    await agent.fails("list_resource", { resource: "api_key" }, /access scope/);
    await agent.ok("list_resource", { resource: "system" });
    assert.deepEqual((await result("get_capabilities")).config.tools_off, ["users", "vc"]);
  });
});

/** A git server over https, which lets only `token` push. */
function gitServer(ws, token) {
  const [key, cert, bare] = ["key.pem", "cert.pem", "remote.git"].map((name) => ws.path("..", name));
  const subject = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"];
  run("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", cert, ...subject]);
  git(ws.home, "init", "--bare", bare);
  ws.write("../.gitconfig", `[http]\n\tsslCAInfo = ${cert}\n`);
  const tls = { key: Deno.readTextFileSync(key), cert: Deno.readTextFileSync(cert) };
  return Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {}, ...tls }, ({ url, headers }) => {
    if (!url.endsWith("/state.git/info/refs?service=git-receive-pack")) {
      return new Response("", { status: 404 });
    }
    if (headers.get("authorization") !== `Basic ${btoa(`x-access-token:${token}`)}`) {
      return new Response("", { status: 401, headers: { "WWW-Authenticate": "Basic" } });
    }
    return new Response(
      `001f# service=git-receive-pack\n0000${git(bare, "receive-pack", "--advertise-refs", ".")}`,
      {
        headers: { "Content-Type": "application/x-git-receive-pack-advertisement" },
      },
    );
  });
}

testWith(["git", "openssl", "sh"], "without a desktop, the person sets up at a terminal", async () => {
  await using portal = await TestPortal.start();
  await using ws = portalWorkspace({}, { "acme/notes.md": "" });
  await using server = gitServer(ws, "right-token");
  const remote = `https://127.0.0.1:${server.addr.port}/state.git`;
  const agent = await ws.connect({ args: ["--tools", "portal"] });
  await agent.fails("configure_project", { folder: ws.path("acme") }, /run `personal-mcp portal`.*acme/);
  assert.match((await ws.cli(["portal"])).stderr, /at a terminal/);

  const { command, args } = launch();
  const terminal = spawn(command, [...args, "portal"], { cwd: ws.path("acme"), env: ws.env(), cols: 200 });
  const exited = new Promise((resolve) => terminal.onExit(resolve));
  const rounds = [
    {
      "Portal URL": portal.url,
      "API key": portal.key,
      "User ID": portal.me.id,
      "Access: users": "n",
      "History remote": `${remote}x`,
    },
    { "History remote": remote, "Token": "wrong-token" },
    { "Token": "right-token" },
  ];
  const savedEarly = [];
  let screen = "", line = "";
  terminal.onData((text) => {
    screen += text;
    // deno-lint-ignore no-control-regex
    line = (line + text).replace(/\x1b\[\d*[A-Z]/g, "").split("\n").at(-1);
    if (!/^[A-Z].*(: |\] )$/.test(line) || /^(Access|Nothing.*): $/.test(line)) return;
    if (line.startsWith("Correct")) savedEarly.push(ws.exists(CONFIG));
    const answers = Object.entries(rounds[savedEarly.length] ?? { Correct: "n" });
    // As in platform/pty.ts: node-pty's own `write` fails under Deno.
    terminal._socket.write(`${answers.find(([label]) => line.startsWith(label))?.[1] ?? ""}\r`);
    line = "answered";
  });
  try {
    await eventually(() => /is bound to|Nothing was stored/.test(screen));
  } finally {
    setTimeout(() => terminal.kill(), 0);
    await exited;
  }
  assert.match(screen, /cannot be pushed.*not found[^]*does not accept the token[^]*is bound to/);
  assert.deepEqual(savedEarly, [false, false]);
  assert.ok(!screen.includes(portal.key) && !screen.includes("right-token"));
  const { vc, tools } = JSON.parse(ws.read(CONFIG));
  assert.deepEqual([vc.token, tools.disable], ["right-token", ["users"]]);
  assert.equal(Deno.statSync(ws.path("acme/.zuar-portal")).mode & 0o777, 0o700);
  assert.equal(parsed(await agent.ok("get_capabilities")).connected, true);
});

Deno.test("the desktop extension's dialog sets up a portal, or leaves it off", async () => {
  await using portal = await TestPortal.start();
  await using ws = new Workspace();
  const { server, user_config } = manifest(TARGETS[0], "server");
  const start = (typed) => {
    const filled = JSON.stringify(server.mcp_config.env)
      .replace(/\$\{user_config\.(\w+)\}/g, (_, name) => `${typed[name] ?? user_config[name].default}`);
    return ws.connect({ env: JSON.parse(filled) });
  };
  assert.ok(!(await (await start({})).tools()).some(({ name }) => name === "list_resource"));
  const login = { portal_url: portal.url, portal_api_key: portal.key, portal_user_id: portal.me.id };
  const agent = await start({ ...login, portal_allow_data_writes: true });
  const { connected, writes } = parsed(await agent.ok("get_capabilities"));
  assert.ok(connected && user_config.portal_api_key.sensitive && user_config.portal_user_id.sensitive);
  assert.match(`${writes.data} ${writes.admin}`, /^allowed.*admin domain are off/);
});
