import assert from "node:assert/strict";
import { join } from "node:path";
import { StandInBrowser } from "../../console/visitor.ts";
import { git, posixTest, testWith } from "../../support/programs.ts";
import { Workspace } from "../../support/workspace.ts";
import { connected, parsed, portalWorkspace, TestPortal } from "./support/test_portal.ts";

const CONFIG = ".zuar-portal/config.json";
const credentials = (portal) => ({ url: portal.url, apiKey: portal.key, userId: portal.me.id });
const create = (resource, body = {}) => ["create_resource", { resource, body: { name: "x", ...body } }];

function everythingIn(folder) {
  return [...Deno.readDirSync(folder)].map(({ name, isDirectory }) =>
    isDirectory
      ? everythingIn(join(folder, name))
      : new TextDecoder("latin1").decode(Deno.readFileSync(join(folder, name)))
  ).join();
}

Deno.test("the group is off by default, and its sets can be chosen", async () => {
  await using off = new Workspace();
  assert.ok(!(await (await off.connect()).tools()).some(({ name }) => name === "list_resource"));
  await using ws = portalWorkspace();
  const env = { PORTAL_ENABLE_TOOLS: "blocks, data", PORTAL_DISABLE_TOOLS: "blocks,run_db_modification" };
  const agent = await ws.connect({ env, args: ["--tools", "portal"] });
  const names = (await agent.tools()).map(({ name }) => name);
  assert.deepEqual(names.sort(), [
    "execute_query",
    "get_capabilities",
    "get_metrics",
    "output_more",
    "profile_datasource",
  ]);
  assert.match((await agent.json("get_capabilities")).problem, /configure_project/);
});

testWith(["git"], "domains, layers and the folder's binding", async (t) => {
  await using session = await connected({ config: {} });
  await using other = await TestPortal.start();
  const { portal, ws, agent, result } = session;
  const project = (file) =>
    ws.write(CONFIG, `\ufeff${JSON.stringify(file, null, 1).replaceAll("\n", "\r\n")}`);

  await t.step("only content is open by default, dry run or not", async () => {
    const { id } = portal.add("datasources", { name: "D", sql: "SELECT 1" });
    await agent.fails("update_resource", {
      resource: "datasource",
      id,
      body: { sql: "SELECT 2" },
      dry_run: true,
    }, /PORTAL_ALLOW_DATA_WRITES/);
    await agent.fails(...create("group"), /PORTAL_ALLOW_ADMIN_WRITES/);
    await agent.fails("run_db_modification", { name: "x", confirm: true }, /data domain/);
    await agent.fails("restore_resource", { resource: "datasource", id }, /data domain/);
    assert.deepEqual(portal.requests, []);
    await agent.ok("update_resource", { resource: "datasource", id, body: { name: "E", tags: ["a"] } });
  });

  await t.step("a denied write sends nothing", async () => {
    agent.approve = "deny";
    await agent.fails(...create("tag"), /Denied/);
    agent.approve = "once";
    assert.equal(portal.all("tags").length, 0);
  });

  await t.step("a project with half of the credentials does not borrow the rest", async () => {
    project({ portal: { url: other.url, apiKey: " " } });
    await agent.fails("list_resource", { resource: "tag" }, /lacks the portal's API key and user ID/);
    assert.deepEqual(other.requests, []);
  });

  await t.step("a folder that is bound elsewhere can read but not write", async () => {
    project({ binding: { url: other.url } });
    await agent.ok("list_resource", { resource: "tag" });
    await agent.fails(...create("tag"), /is bound to/);
  });

  await t.step("a project opens a domain only on its own portal, and can always close one", async () => {
    project({ safety: { allowAdminWrites: true } });
    await agent.fails(...create("group"), /admin domain/);
    project({ portal: credentials(other), safety: { allowAdminWrites: true } });
    await agent.ok(...create("group"));
    assert.deepEqual([portal.all("groups").length, other.all("groups").length], [0, 1]);
    project({ safety: { readOnly: true } });
    await agent.fails(...create("tag"), /PORTAL_READONLY/);
  });

  await t.step("code from another portal's project is refused", async () => {
    project({});
    ws.write(`staging/${CONFIG}`, JSON.stringify({ portal: credentials(other) }));
    await agent.fails(
      "create_block",
      { name: "x", html_file: ws.write("staging/src/a.html", "a") },
      /another portal/,
    );
    await agent.ok("configure_project", { folder: ws.path("staging"), ui: false });
    assert.equal((await result("get_capabilities")).config.url, other.url);
  });

  await t.step("no failure shows the key, in a result or in our state", async () => {
    const apiKey = "wrong+key/wrong-key";
    const file = ws.path("staging", CONFIG);
    const attempts = [
      [JSON.stringify({ portal: { ...credentials(other), apiKey } }), /Cannot log in.*401/],
      [
        JSON.stringify({ portal: { ...credentials(other), apiKey, url: "http://portal.example.com" } }),
        /https/,
      ],
      [`{"portal": ${apiKey}`, /not valid JSON/],
    ];
    for (const [text, pattern] of attempts) {
      Deno.writeTextFileSync(file, text);
      assert.doesNotMatch(await agent.fails("list_resource", { resource: "tag" }, pattern), /wrong-key/);
    }
    const gone = await TestPortal.start();
    await gone[Symbol.asyncDispose]();
    Deno.writeTextFileSync(file, JSON.stringify({ portal: { ...credentials(gone), apiKey } }));
    assert.doesNotMatch(
      await agent.fails("list_resource", { resource: "tag" }, /cannot be reached/),
      /wrong-key/,
    );
    assert.doesNotMatch(everythingIn(ws.state), /wrong-key|k\+y\//);
  });
});

testWith(
  ["git"],
  "configure_project saves only credentials that work, where no tool or commit gets them",
  async () => {
    await using portal = await TestPortal.start();
    await using ws = portalWorkspace();
    git(ws.root, "init");
    const agent = await ws.connect({ approve: "once", env: { PORTAL_READONLY: "1", PORTAL_URL: "" } });
    const args = { portal_url: `${portal.url}/p/home`, api_key: portal.key, user_id: portal.me.id };
    await agent.fails("configure_project", { ...args, folder: ws.base }, /Access denied/);
    await agent.ok("configure_project", { ...args, dry_run: true });
    assert.deepEqual(portal.requests, []);
    await agent.fails("configure_project", { ...args, api_key: "nonsense" }, /Cannot log in/);
    assert.ok(!ws.exists(CONFIG));
    await agent.ok("configure_project", args);
    await agent.fails("configure_project", args, /set up already/);

    assert.deepEqual(JSON.parse(ws.read(CONFIG)), {
      portal: credentials(portal),
      binding: { url: portal.url },
    });
    if (Deno.build.os !== "windows") assert.equal(Deno.statSync(ws.path(CONFIG)).mode & 0o777, 0o600);
    assert.equal(git(ws.root, "status", "--porcelain"), "");
    await agent.fails("fs_read", { path: ws.path(CONFIG) }, /Access denied/);
    assert.equal(parsed(await agent.ok("get_capabilities")).data.user.username, "owner");
    await agent.fails(...create("tag"), /PORTAL_READONLY/);
    assert.ok(!(everythingIn(ws.state) + JSON.stringify(agent.prompts)).includes(portal.key));
  },
);

testWith(
  ["git"],
  "a project file that git tracks is used only once the person has confirmed it",
  async (t) => {
    await using session = await connected({ approve: "deny" });
    await using other = await TestPortal.start();
    const { portal, ws, agent } = session;
    const list = ["list_resource", { resource: "tag" }];
    const file = { portal: credentials(other), safety: { allowAdminWrites: true } };
    git(ws.root, "init");
    ws.write(CONFIG, JSON.stringify(file));

    await t.step("one that was written by hand needs nothing", async () => {
      await agent.ok(...list);
      assert.ok(other.requests.splice(0).includes("GET /api/tags"));
    });

    await t.step("a tracked one reaches no portal, and takes no key", async () => {
      git(ws.root, "add", ".");
      await agent.fails(...list, /until the person confirms/);
      const args = { portal_url: portal.url, api_key: portal.key, user_id: portal.me.id };
      await agent.fails("configure_project", args, /would be committed/);
      await agent.fails("configure_project", {}, /Denied/);
      assert.match(agent.prompts[0].message, new RegExp(`writes to ${other.url}[^]*changes to accounts`));
      assert.ok(!agent.prompts[0].message.includes(other.key));
      await agent.fails(...list, /until the person confirms/);
      assert.deepEqual([portal.requests, other.requests], [[], []]);
    });

    await t.step("a confirmation outlasts the server, but not a change of the file", async () => {
      agent.approve = "once";
      await agent.ok("configure_project", { ui: false });
      await (await ws.connect()).ok(...list);
      ws.write(CONFIG, JSON.stringify({ ...file, vc: { push: true, remote_url: ws.path("elsewhere") } }));
      await agent.fails(...list, /until the person confirms/);
    });

    await t.step({
      name: "one that is reached through a link needs confirming too",
      ignore: Deno.build.os === "windows",
      async fn() {
        Deno.renameSync(ws.path(".zuar-portal"), ws.path("assets"));
        Deno.symlinkSync("assets", ws.path(".zuar-portal"));
        await agent.fails(...list, /until the person confirms/);
      },
    });
  },
);

posixTest("the person types the key into the console, and sees a new key there once", async () => {
  await using portal = await TestPortal.start();
  await using other = await TestPortal.start();
  await using ws = portalWorkspace({}, { "acme/notes.md": "" });
  await using browser = new StandInBrowser(ws);
  const agent = await ws.connect({ approve: "once", env: browser.env, args: ["--tools", "portal"] });
  await agent.ok("configure_project", { folder: ws.path("acme") });
  const visitor = await browser.visitor();
  const form = { id: "portal", parameter: ws.path("acme") };
  const submit = (values) =>
    visitor.ask("submitForm", {
      ...form,
      values: { ...credentials(portal), allowAdminWrites: "true", ...values },
    });
  await assert.rejects(submit({ apiKey: "nonsense" }), /Cannot log in/);
  assert.match(await submit({}), /is bound to/);
  const elsewhere = await ws.connect({ args: ["--tools", "portal", "--folder", ws.base] });
  assert.match(await elsewhere.ok("get_capabilities"), /"connected": true/);
  assert.ok(!JSON.stringify(await visitor.ask("form", form)).includes(portal.key));
  Deno.chmodSync(ws.path("acme", CONFIG), 0o644);
  await submit({ apiKey: undefined });
  assert.equal(Deno.statSync(ws.path("acme", CONFIG)).mode & 0o777, 0o600);
  assert.ok(!everythingIn(ws.state).includes(portal.key), "neither history nor the audit has the key");
  ws.write("linked/assets/a.txt", "");
  Deno.symlinkSync("assets", ws.path("linked/.zuar-portal"));
  await assert.rejects(submit({ folder: ws.path("linked") }), /through a link/);
  assert.ok(!ws.exists("linked/assets/config.json"));
  ws.write("second/notes.md", "");
  assert.match(await submit({ folder: ws.path("second") }), /Also bound: .*acme\. An agent/);
  await elsewhere.fails("list_resource", { resource: "tag" }, /Several folders are bound.*acme.*second/);
  await assert.rejects(submit({ apiKey: undefined, url: other.url }), /lacks the portal's API key/);
  assert.deepEqual(other.requests, []);

  const created = await agent.ok(...create("api_key", { user_id: portal.me.id }));
  const { secrets: [{ id }] } = await visitor.ask("live");
  assert.match(JSON.stringify(await visitor.ask("reveal", { id })), /brand-new-key/);
  await assert.rejects(visitor.ask("reveal", { id }));
  assert.doesNotMatch(created + everythingIn(ws.state), /brand-new-key|REDACTED/);
  await agent.fails(
    "delete_resource",
    { resource: "api_key", id: parsed(created).data.id, confirm: true },
    /allow_self_lockout/,
  );

  portal.fail("POST", { answer: "drop", applied: true });
  assert.match(await agent.ok(...create("api_key", { user_id: portal.me.id })), /nobody can see it/);
  assert.equal(portal.all("api_keys").length, 2);
});
