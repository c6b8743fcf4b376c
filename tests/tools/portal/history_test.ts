import assert from "node:assert/strict";
import { join } from "node:path";
import { LOCAL } from "../../../src/base/principal.ts";
import { loadSettings } from "../../../src/config/load.ts";
import { Gate } from "../../../src/gate/gate.ts";
import { Runtime } from "../../../src/gate/runtime.ts";
import { currentHost } from "../../../src/platform/host.ts";
import { ChildEnvironment } from "../../../src/processes/environment.ts";
import { toolsOf } from "../../../src/tools/catalogue.ts";
import { group } from "../../../src/tools/portal/mod.ts";
import { openStore } from "../../console/visitor.ts";
import { git, testWith } from "../../support/programs.ts";
import { connected, html, portalWorkspace, TestPortal } from "./support/test_portal.ts";

const TOKEN = `ghp_${"a1B2".repeat(9)}`;

testWith(["git"], "history", async (t) => {
  await using session = await connected();
  const { portal, ws, agent, data, result } = session;
  const [folder, remote] = [join(ws.home, "state"), join(ws.home, "remote.git")];
  const configure = (vc) => ws.write(".zuar-portal/config.json", JSON.stringify({ vc }));
  const rename = (id, name) => ["update_resource", { resource: "block", id, body: { name } }];
  const block = (name, markup = "x") => portal.add("blocks", { name, ...html(markup) }).id;
  git(ws.home, "init", "--bare", remote);
  configure({ dir: "~/state", push: true, remote_url: remote });

  await t.step("the first edit of a record can be undone without a snapshot, and is pushed", async () => {
    const id = block("First");
    await agent.ok(...rename(id, "Second"));
    assert.match(agent.prompts.at(-1).message, /History: .*state, pushed to .*remote\.git/);
    assert.equal(JSON.parse(git(remote, "show", `main:block/${id}.json`)).name, "Second");
    assert.equal((await data("restore_resource", { resource: "block", id })).name, "First");
  });

  await t.step(
    "a restore removes keys that were added since, and keeps edits made elsewhere in history",
    async () => {
      const id = block("Plain");
      const { commit } = await agent.json("snapshot_portal", { message: "Before" });
      portal.edit("blocks", id, { json_data: { html: ["y"], isolated: true } });
      await agent.ok("restore_resource", { resource: "block", id, ref: commit });
      assert.deepEqual(portal.get("blocks", id).json_data, { html: ["x"] });
      assert.equal((await data("restore_resource", { resource: "block", id })).json_data.isolated, true);
      for (const ref of ["--output=x", "nope", "HEAD:x"]) {
        await agent.fails("restore_resource", { resource: "block", id, ref }, /no commit/);
      }
    },
  );

  await t.step("secrets stay out of git, yet a deleted record comes back whole, once", async () => {
    const id = block("Keyed", `<i data-key="${TOKEN}"></i>`);
    await agent.ok("delete_resource", { resource: "block", id, confirm: true });
    assert.doesNotMatch(
      git(remote, "log", "-p", "main") + await agent.ok("vc_diff", { resource: "block", id }),
      /ghp_/,
    );
    const restored = await data("restore_resource", { resource: "block", id });
    assert.match(portal.get("blocks", restored.id).json_data.html[0], new RegExp(TOKEN));
    assert.equal((await result("restore_resource", { resource: "block", id })).applied, false);
  });

  await t.step(
    "a snapshot records deletions, and leaves out accounts and the person's own files",
    async () => {
      const id = block("Brief");
      for (const name of ["Sales", "sales", "../con"]) portal.add("tags", { name });
      Deno.writeTextFileSync(join(folder, "block", "notes.json"), "mine");
      git(folder, "add", "block/notes.json");
      await agent.ok("snapshot_portal");
      portal.records.blocks.delete(id);
      await agent.ok("snapshot_portal");
      assert.equal((await agent.json("snapshot_portal")).changed, false);
      const files = git(remote, "ls-tree", "-r", "--name-only", "main");
      assert.doesNotMatch(files, new RegExp(`${id}|user|notes`));
      assert.equal(files.match(/^tag\//gm).length, 3);
      assert.equal(git(folder, "status", "--porcelain"), "A  block/notes.json\n");
    },
  );

  await t.step("the mirror's files stay out of the undo history", () => {
    using store = openStore(ws);
    assert.deepEqual(store.all("SELECT id FROM changes"), []);
  });

  await t.step("a failed push is reported; a failed commit stops the write", async () => {
    const id = block("Safe");
    configure({ dir: folder, push: true, remote_url: join(ws.home, "missing.git") });
    assert.match(await agent.ok(...rename(id, "Unpushed")), /committed but not pushed/);
    const lock = join(folder, ".git", "index.lock");
    Deno.writeTextFileSync(lock, "");
    // An edit made elsewhere must be committed first, or the write would destroy it.
    portal.edit("blocks", id, html("edited elsewhere"));
    await agent.fails(...rename(id, "Lost"), /git failed/);
    assert.equal(portal.get("blocks", id).name, "Unpushed");
    Deno.removeSync(lock);
  });

  await t.step(
    "a project file cannot turn history on a folder or repository that is not meant for it",
    async () => {
      const id = block("Careful");
      ws.write("../documents/letter.txt", "");
      ws.write("other/zuar-portal.json", JSON.stringify({ url: "https://other.example.com" }));
      git(ws.root, "init", "filtered");
      git(ws.path("filtered"), "config", "filter.x.clean", "cat");
      const folders = {
        "~/documents": /outside the allowed/,
        "~/.ssh": /cannot hold/,
        "other": /history of https/,
        "filtered": /filter\.x\.clean/,
      };
      for (const [dir, pattern] of Object.entries(folders)) {
        configure({ dir });
        await agent.fails(...rename(id, "x"), pattern);
      }
      git(ws.root, "init", "--bare", "inside.git");
      configure({ dir: "history", push: true, remote_url: "../inside.git" });
      assert.match(await agent.ok(...rename(id, "x")), /inside the project/);
    },
  );
});

/** In this process, since a server adds the system's folders to any PATH that it is given. */
Deno.test("without git a write says that it cannot be undone, and is approved on its own", async () => {
  await using portal = await TestPortal.start();
  await using ws = portalWorkspace();
  const settings = await loadSettings({}, {
    ...currentHost(),
    home: ws.home,
    env: (name) => portal.env[name],
  });
  const runtime = new Runtime(settings, toolsOf([group]), "stdio");
  runtime.service(ChildEnvironment).get = () => Promise.resolve({ PATH: ws.root });
  const call = (name, args) => runtime.service(Gate).call(name, args, { principal: LOCAL });
  const { id } = portal.add("snippets", { name: "a", snippet: "x" });
  await call("update_resource", { resource: "snippet", id, body: { name: "b" } });
  const { preview, session } = JSON.parse(runtime.store.get("SELECT request FROM tickets").request);
  const log = await call("vc_log", {});
  await runtime.close();
  assert.deepEqual([preview.warnings, session], [["This cannot be undone."], undefined]);
  assert.match(log.text, /needs git/);
});
