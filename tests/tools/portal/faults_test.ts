import assert from "node:assert/strict";
import { join } from "node:path";
import { Breaker } from "../../../src/tools/portal/connection/breaker.ts";
import { testWith } from "../../support/programs.ts";
import { ALL_DOMAINS, connected, html, page } from "./support/test_portal.ts";

testWith(["git"], "faults of the network make no duplicate and lose no update", async (t) => {
  await using session = await connected({
    config: { ...ALL_DOMAINS, max_request_bytes: 20_000, max_reply_bytes: 100_000 },
  });
  const { portal, ws, agent, data } = session;
  const sent = (start) => portal.requests.filter((line) => line.startsWith(start)).length;
  const named = (name) => portal.all("snippets").filter((record) => record.name === name);
  const create = (name) => ["create_resource", { resource: "snippet", body: { name, snippet: "x" } }];
  const rename = (id, name) => ["update_resource", { resource: "snippet", id, body: { name } }];
  const step = (name, work) => t.step(name, () => (portal.requests.length = 0, work()));

  for (const answer of ["drop", 500, 502, 503, 504]) {
    await step(
      `a write that was carried out but answered with ${answer} is found, not sent again`,
      async () => {
        const older = portal.add("snippets", { name: `s${answer}`, snippet: "x" });
        portal.fail("POST", { answer, applied: true });
        const { id } = await data(...create(`s${answer}`));
        assert.deepEqual(named(`s${answer}`).map(({ id }) => id), [older.id, id]);
        portal.fail("PUT", { answer, applied: true });
        assert.equal((await data(...rename(id, "renamed"))).name, "renamed");
        portal.fail("DELETE", { answer, applied: true });
        await agent.ok("delete_resource", { resource: "snippet", id, confirm: true });
        assert.deepEqual([sent("POST"), sent("PUT"), sent("DELETE")], [1, 1, 1]);
      },
    );
  }

  await step("a create that never arrived is not mistaken for an older record of its name", async () => {
    portal.add("snippets", { name: "twin", snippet: "x" });
    portal.fail("POST", { answer: 502 });
    await agent.fails(...create("twin"), /unknown, and it was not sent again/);
    assert.deepEqual([sent("POST"), named("twin").length], [1, 1]);
  });

  await step("429 and an expired login are waited out", async () => {
    portal.fail("POST", { answer: 429, times: 2 });
    const { id } = await data(...create("busy"));
    portal.fail("PUT", { answer: 429, then: () => portal.sessions.clear() });
    portal.fail("PUT", { answer: 401 });
    await agent.ok(...rename(id, "patient"));
    portal.sessions.clear();
    await Promise.all([1, 2, 3].map(() => agent.ok("get_resource", { resource: "snippet", id })));
    assert.deepEqual([named("busy").length, named("patient").length, sent("GET /auth/login")], [0, 1, 2]);
  });

  await step("an update reads the record once for each plan, and once just before it writes", async () => {
    const { id } = portal.add("snippets", { name: "counted", snippet: "x" });
    const granted = await ws.connect({ approve: "session", env: portal.env, args: ["--tools", "portal"] });
    await granted.ok(...rename(id, "asked"));
    assert.equal(sent(`GET /api/snippets/${id}`), 3);
    portal.requests.length = 0;
    await granted.ok(...rename(id, "granted"));
    assert.deepEqual(portal.requests, ["GET", "GET", "PUT"].map((method) => `${method} /api/snippets/${id}`));

    // Another server finishes a write while this one plans, so the gate plans again.
    portal.requests.length = 0;
    const mark = join(ws.state, "data", "portal", new URL(portal.url).host.replace(":", "_"), "last_write");
    portal.fail("GET", { answer: 502, then: () => Deno.writeTextFileSync(mark, "another") });
    await granted.ok(...rename(id, "replanned"));
    assert.deepEqual([sent("GET"), sent("PUT")], [4, 1]);
  });

  await step("reads are repeated", async () => {
    portal.fail("GET", { answer: 502 });
    portal.fail("GET", { answer: "drop" });
    await agent.ok("list_resource", { resource: "theme" });
    assert.equal(sent("GET /api/themes"), 3);
  });

  await step("someone's edit during a back-off is kept, and the person is asked again", async () => {
    const { id } = portal.add("snippets", { name: "shared", snippet: "mine" });
    const prompts = agent.prompts.length;
    portal.fail("PUT", { answer: 429, then: () => portal.edit("snippets", id, { snippet: "theirs" }) });
    const { name, snippet } = await data(...rename(id, "both"));
    assert.deepEqual([name, snippet, agent.prompts.length - prompts], ["both", "theirs", 2]);
  });

  await step(
    "someone's edit while the person decides is a conflict, if the caller asked for that",
    async () => {
      const { id, updated_at } = portal.add("snippets", { name: "slow", snippet: "mine" });
      agent.approve = () => (portal.edit("snippets", id, { name: "theirs" }), "once");
      await agent.fails(
        "update_resource",
        { ...rename(id, "mine")[1], expected_updated_at: updated_at },
        /Conflict/,
      );
      agent.approve = "once";
      assert.equal(sent("PUT"), 0);
    },
  );

  await step("a database modification is sent once, whatever the answer", async () => {
    portal.add("db_modifications", { name: "add", sql: "INSERT INTO orders (id) VALUES (9)" });
    for (const answer of ["drop", 401, 429, 502, 503]) {
      const applied = answer === "drop" || answer > 500;
      portal.fail("POST", { answer, applied });
      await agent.fails(
        "run_db_modification",
        { name: "add", confirm: true },
        applied ? /unknown/ : new RegExp(`with ${answer}`),
      );
    }
    assert.deepEqual([
      sent("POST"),
      portal.database.prepare("SELECT * FROM orders WHERE id = 9").all().length,
    ], [5, 3]);
  });

  await step("a query that was saved before its binding failed is reported and then reused", async () => {
    const args = {
      block_id: portal.add("blocks", { name: "Half", ...html("x") }).id,
      datasource_id: portal.add("datasources", { name: "D" }).id,
    };
    portal.fail("PUT", { answer: 403 });
    await agent.fails("bind_block_query", args, /first 1 of 2/);
    await agent.ok("bind_block_query", args);
    assert.equal(portal.all("queries").length, 1);
  });

  await step("two servers that place blocks on one page at once both succeed", async () => {
    const second = await ws.connect({ approve: "session", env: portal.env, args: ["--tools", "portal"] });
    agent.approve = "session";
    const { id: layout_id } = portal.add("layouts", { name: "Busy", json_data: page() });
    const ids = Array.from({ length: 6 }, () => portal.add("blocks", { name: "b", ...html("x") }).id);
    const place = (block_id, i) =>
      [agent, second][i % 2].ok("place_blocks", { layout_id, blocks: [{ block_id, height: 10 }] });
    await place(ids[0], 0);
    await place(ids[1], 1);
    await Promise.all(ids.slice(2).map(place));
    const boxes = portal.get("layouts", layout_id).json_data.grid.block_layouts.lg;
    assert.deepEqual(ids.map((id) => boxes[id].top).sort(), [0, 10, 20, 30, 40, 50]);
  });

  await step("sizes are capped both ways", async () => {
    await agent.fails("create_resource", {
      resource: "snippet",
      body: { name: "x", snippet: "x".repeat(20_000) },
    }, /max_request_bytes/);
    portal.add("partials", { name: "x", json_data: { text: "x".repeat(100_000) } });
    await agent.fails("list_resource", { resource: "partial" }, /max_reply_bytes/);
  });

  await step("a portal that keeps failing is left alone", async () => {
    portal.fail("GET", { answer: 500, times: 15 });
    for (let i = 0; i < 5; i++) await agent.fails("list_resource", { resource: "tag" }, /with 500/);
    await agent.fails("list_resource", { resource: "tag" }, /nothing was sent/);
    assert.deepEqual([sent("GET"), (await agent.json("get_metrics")).breaker], [15, "open"]);
  });
});

Deno.test("after its pause the breaker lets a request through, and goes by its outcome", () => {
  const breaker = new Breaker(2, 100);
  const after = (healthy, now) => (breaker.record(healthy, now), breaker.state(now));
  assert.deepEqual([after(false, 0), after(false, 0), breaker.state(100)], ["closed", "open", "half-open"]);
  assert.deepEqual([after(false, 100), after(true, 200), after(false, 200)], ["open", "closed", "closed"]);
});
