import assert from "node:assert/strict";
import { eventually, posixTest } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";

for (const sdk of ["v1", "v2"]) {
  Deno.test(`approval through the client's form (${sdk})`, async (t) => {
    await using ws = new Workspace({
      files: { "repo/.git/HEAD": "ref: refs/heads/main\n", "repo/src/a": "a", "other/b": "b" },
    });
    const agent = await ws.connect({ sdk, approve: "once" });
    const write = (name, content = "new") => ["fs_write", { path: ws.path(name), content }];
    /** The prompts that a call causes when the person answers `answer`. */
    const promptsFor = async (answer, call) => {
      [agent.approve, agent.prompts] = [answer, []];
      await agent.ok(...call);
      return agent.prompts;
    };

    await t.step("deny changes nothing", async () => {
      agent.approve = "deny";
      await agent.fails(...write("repo/src/a"), /^Denied by the person/);
      assert.equal(ws.read("repo/src/a"), "a");
    });

    await t.step(
      "a decline, a failed form or an accept without a decision leaves a ticket open",
      async () => {
        // In the newer revision a form's failure never reaches the server.
        const failing = sdk === "v1" ? [() => Promise.reject(new Error("Forms are not supported"))] : [];
        for (const answer of ["decline", () => undefined, () => "yes", ...failing]) {
          agent.approve = answer;
          const { ticket } = await agent.ticket(...write("repo/src/a"));
          assert.deepEqual((await agent.json("security_pending")).map(({ id }) => id), [ticket]);
        }
        assert.equal(ws.read("repo/src/a"), "a");
      },
    );

    await t.step("once covers one call", async () => {
      const append = ["fs_write", { path: ws.path("other/log"), content: "x", append: true }];
      assert.equal((await promptsFor("once", append)).length, 1);
      assert.equal((await promptsFor("once", append)).length, 1);
    });

    await t.step("a target that changed while the person was reading is asked about again", async () => {
      const meddle = () => (agent.prompts.length === 1 && ws.write("other/b", "theirs"), "once");
      const prompts = await promptsFor(meddle, write("other/b"));
      assert.deepEqual(prompts.map(({ message }) => /^-(\w+)$/m.exec(message)[1]), ["b", "theirs"]);
    });

    await t.step("a target that never holds still ends in a clear error", async () => {
      agent.approve = () => (ws.write("other/log", crypto.randomUUID()), "once");
      await agent.fails(...write("other/log"), /changed each of the 4 times/);
    });

    await t.step("session covers undoable file changes in the repository and nothing else", async () => {
      const [prompt] = await promptsFor("session", write("repo/src/a"));
      assert.ok(
        prompt.message.includes(`all undoable file changes in ${ws.path("repo")} for up to 60 minutes`),
      );
      assert.equal((await promptsFor("deny", write("repo/docs/new"))).length, 0);
      assert.equal((await promptsFor("once", write("repo2/x"))).length, 1);
      const move = { source: ws.path("repo/docs/new"), destination: ws.path("repo/moved") };
      assert.equal((await promptsFor("deny", ["fs_move", move])).length, 0);
      assert.equal((await promptsFor("deny", ["fs_delete", { path: ws.path("repo/moved") }])).length, 0);
      for (
        const call of [
          write("repo/.vscode/tasks.json"),
          write("repo/.bashrc"),
        ]
      ) {
        assert.deepEqual((await promptsFor("once", call)).map(({ choices }) => choices), [["once", "deny"]]);
      }
    });

    await t.step("answering session where it was not offered approves nothing", async () => {
      agent.approve = "session";
      await agent.ticket("fs_delete", { path: ws.path("repo/.bashrc") });
      assert.ok(ws.exists("repo/.bashrc"));
    });

    await t.step("a grant belongs to one server, and can be revoked", async () => {
      await (await ws.connect({ sdk })).ticket(...write("repo/z"));
      assert.equal((await agent.json("security_stats")).session_grants, 1);
      assert.match(await agent.ok("security_revoke", { resource: ws.path("repo/src") }), /^Revoked 1 grant/);
      assert.equal((await promptsFor("once", write("repo/y"))).length, 1);
    });

    await t.step("a single grant asked for in advance is spent only by a change that happens", async () => {
      const path = ws.write("single.txt", "a");
      await agent.fails("fs_request_allow", { path: ws.root, level: "single" }, /is a folder/);
      await promptsFor("once", ["fs_request_allow", { path, level: "single" }]);
      await agent.fails("fs_edit", { path, old_str: "zzz", new_str: "b" }, /not found/);
      await agent.ok("fs_edit", { path, old_str: "a", new_str: "b", dry_run: true });
      assert.equal((await promptsFor("deny", write("single.txt", "1"))).length, 0);
      assert.equal((await promptsFor("once", write("single.txt", "2"))).length, 1);
    });

    await t.step("a name cannot forge lines of the prompt", async () => {
      if (Deno.build.os === "windows") return;
      const [{ message }] = await promptsFor("once", write("a\nonce: nothing\u202etxt", "\x1b[2J"));
      assert.ok(message.includes("a\\nonce: nothing\\u{202e}txt") && message.includes("+\\u{1b}[2J"));
    });
  });
}

Deno.test("an answer counts only for the call that was asked about, and only once", async () => {
  await using ws = new Workspace();
  const server = ws.speak();
  const inputResponses = { approval: { action: "accept", content: { decision: "once" } } };
  const append = (content, extra = {}) =>
    server.request("tools/call", {
      name: "fs_write",
      arguments: { path: ws.path("a"), content, append: true },
      ...extra,
    });

  assert.equal((await append("x", { inputResponses })).result.resultType, "input_required");
  assert.equal(
    (await append("x", { inputResponses, requestState: "made up" })).result.resultType,
    "input_required",
  );
  const stolen = (await append("x")).result.requestState;
  assert.equal(
    (await append("other", { inputResponses, requestState: stolen })).result.resultType,
    "input_required",
  );
  assert.ok(!ws.exists("a"));

  const { requestState } = (await append("x")).result;
  await append("x", { inputResponses, requestState });
  assert.equal((await append("x", { inputResponses, requestState })).result.resultType, "input_required");
  assert.equal(ws.read("a"), "x");
});

Deno.test("a ticket outlives its server, and then expires", async () => {
  await using ws = new Workspace({ config: { approval: { ticket_seconds: 1 } } });
  const brief = await ws.connect();
  const { ticket } = await brief.ticket("fs_write", { path: ws.path("brief"), content: "x" });
  await eventually(async () => await brief.ok("security_pending") === "No pending permission requests");
  await brief.fails("fs_approve", { ticket_id: ticket, confirm_code: "000000" }, /^Ticket expired/);

  ws.configure({});
  const args = { writes: ["a", "b"].map((name) => ({ path: ws.path(name), content: "x" })) };
  const first = await ws.connect();
  const opened = await first.ticket("fs_write_batch", args);
  assert.deepEqual([opened.resource, opened.resources], ["2 files", [ws.path("a"), ws.path("b")]]);
  await first.close();
  const second = await ws.connect();
  assert.equal((await second.ticket("fs_write_batch", args)).ticket, opened.ticket);
  assert.equal(await second.ok("fs_deny", { ticket_id: opened.ticket }), "Denied access to 2 files");
  assert.notEqual((await second.ticket("fs_write_batch", args)).ticket, opened.ticket);
});

posixTest("what the home links to counts as the start-up file or credential that it stands for", async () => {
  await using ws = new Workspace({
    files: { "dot/bashrc": "a", "dot/aws/credentials": "key", "dot/hook": "a" },
  });
  Deno.symlinkSync(ws.path("dot/bashrc"), ws.path("../.bashrc"));
  Deno.symlinkSync(ws.path("dot/aws"), ws.path("../.aws"));
  Deno.symlinkSync("dot/hook", ws.path(".profile"));
  const agent = await ws.connect({ approve: "session" });
  await agent.ok("fs_request_allow", { path: ws.root });
  agent.approve = "deny";
  for (const name of ["dot/bashrc", ".profile"]) {
    await agent.fails("fs_write", { path: ws.path(name), content: "x" }, /^Denied/);
  }
  await agent.fails("fs_read", { path: ws.path("dot/aws/credentials") }, /^Access denied/);
});
