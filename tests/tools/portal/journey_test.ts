import assert from "node:assert/strict";
import { git, testWith } from "../../support/programs.ts";
import { violations, withOpenApi } from "./support/openapi.ts";
import { connected, parsed } from "./support/test_portal.ts";

testWith(["git"], "from a datasource to a placed block, a bad edit and a restore", async (t) => {
  await using session = await connected({ config: {}, approve: "session" });
  const { portal, ws, agent, data, result } = session;
  const sales = portal.add("datasources", { name: "Sales", sql: "SELECT * FROM orders" });
  let query, block, layout, markup;

  await t.step("find and profile the data", async () => {
    assert.deepEqual(await data("list_resource", { resource: "datasource", only_names: true }), [{
      id: sales.id,
      name: "Sales",
    }]);
    const { columns, total_rows, sample_rows } = await data("profile_datasource", {
      datasource_id: sales.id,
      distinct_cap: 3,
    });
    assert.deepEqual(columns.slice(1), [
      {
        name: "state",
        type: "TEXT",
        nulls: 1,
        distinct: 2,
        min: "CA",
        max: "TX",
        common: [["CA", 2], ["TX", 1]],
      },
      { name: "total", type: "REAL", nulls: 0, distinct: 4, min: 9, max: 101, mean: 35 },
    ]);
    assert.deepEqual([total_rows, sample_rows[0]], [4, [1, "CA", 10]]);
  });

  await t.step("save and run a query", async () => {
    const body = {
      name: "Orders",
      datasources: [{ id: sales.id, alias: "sales" }],
      raw_sql: "SELECT count(*) AS orders FROM sales",
    };
    query = await data("create_resource", { resource: "query", body });
    assert.deepEqual((await data("execute_query", { query_id: query.id })).rows, [[4]]);
  });

  await t.step("the guide's own block is valid, read from files saved on Windows", async () => {
    const { contents: [{ text }] } = await agent.client.readResource({
      uri: "zportal://guide/block-structure",
    });
    markup = /```html\n([^]*?)```/.exec(text)[1];
    const files = {
      html_file: ws.write("block.html", `\ufeff${markup.replaceAll("\n", "\r\n")}`),
      css_file: ws.write("block.css", /```css\n([^]*?)```/.exec(text)[1]),
    };
    const verdict = await agent.json("validate_block", { ...files, ui_queries: [{ query_id: query.id }] });
    assert.deepEqual(verdict, { valid: true, errors: [], warnings: [], summary: "0 errors, 0 warnings" });
    const dryRun = await result("create_block", { name: "Total", ...files, dry_run: true });
    assert.equal(dryRun.applied, false);
    assert.match(dryRun.data.would_write[0].diff.join("\n"), /\+ {2}\| <div/);
    assert.equal(portal.all("blocks").length, 0);
    block = await data("create_block", { name: "Total", ...files });
    assert.deepEqual(portal.get("blocks", block.id).json_data, { html: [markup] });
  });

  await t.step("bind it and place it", async () => {
    await agent.ok("bind_block_query", { block_id: block.id, query_id: query.id });
    layout = await data("create_resource", { resource: "layout", body: { name: "Home" } });
    await agent.ok("place_blocks", { layout_id: layout.id, blocks: [{ block_id: block.id, height: 30 }] });
    const { grid } = portal.get("layouts", layout.id).json_data;
    assert.deepEqual(Object.values(grid.layouts).map(({ cellSize }) => cellSize), [2, 6, 10]);
    assert.deepEqual(grid.block_layouts.md, {
      [block.id]: { left: 0, top: 0, width: 102, height: 30, sizingUnit: "%", zIndex: 0 },
    });
    assert.deepEqual(await data("validate_portal"), []);
    assert.equal((await result("score_portal", { save_baseline: true })).score, 100);
  });

  await t.step("a bad edit shows in the score and the diff", async () => {
    await agent.ok("update_block", {
      block_id: block.id,
      json_data: { html: "<p onclick='go()'>{{oops}}</p>" },
    });
    assert.equal(portal.get("blocks", block.id).ui_queries[0].query_id, query.id);
    const { baseline, data: [worst] } = await result("score_portal");
    assert.deepEqual([baseline.worse, worst.id, worst.delta], [1, block.id, -10]);
    assert.ok(
      (await data("vc_diff", { resource: "block", id: block.id })).some((line) => /^\+.*oops/.test(line)),
    );
  });

  await t.step("a restore brings it back", async () => {
    await agent.ok("restore_resource", { resource: "block", id: block.id });
    assert.deepEqual(portal.get("blocks", block.id).json_data, { html: [markup] });
    const log = await data("vc_log", { resource: "block", id: block.id });
    assert.deepEqual(log.map(({ message }) => message.split(" ")[0]), [
      "Update",
      "Update",
      "Update",
      "Create",
    ]);
    assert.equal(git(parsed(await agent.ok("vc_status")).folder, "status", "--porcelain"), "");
  });

  await t.step("one approval covered it all, and the gate counted the calls", async () => {
    assert.equal(agent.prompts.length, 1);
    assert.match(agent.prompts[0].message, new RegExp(`Create query "Orders"[^]*${portal.url}`));
    const { tools, breaker } = await agent.json("get_metrics");
    assert.deepEqual([tools.create_block.calls, tools.create_block.errors, breaker], [2, 0, "closed"]);
  });

  await t.step({
    ...withOpenApi("every request and reply matches the OpenAPI documents"),
    fn: () => assert.deepEqual(portal.violations, []),
  });
});

Deno.test(withOpenApi("the OpenAPI check notices wrong requests and replies"), () => {
  const check = (method, path, rest = {}) =>
    violations({ method, url: new URL(path, "http://portal"), ...rest }).join();
  assert.equal(check("POST", "/api/blocks", { body: { name: "a", type: "html" } }), "");
  assert.match(
    check("POST", "/api/blocks", { body: { name: "a", type: "html", css: "a{}" } }),
    /request: #\/css/,
  );
  assert.match(check("GET", "/api/queries?limit=201"), /limit/);
  assert.match(check("GET", "/api/layouts?limit=1"), /no parameter/);
  assert.match(check("GET", "/auth/users", { status: 200, reply: [] }), /reply/);
  assert.match(check("GET", "/api/credentials/a"), /not an operation/);
});
