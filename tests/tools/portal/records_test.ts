import assert from "node:assert/strict";
import { testWith } from "../../support/programs.ts";
import { connected, html, page, parsed } from "./support/test_portal.ts";

const TOKEN = `ghp_${"a1B2".repeat(9)}`;

testWith(["git"], "records", async (t) => {
  await using session = await connected();
  const { portal, ws, agent, data, result } = session;
  const other = portal.add("users", { username: "other", fullname: "Other" });
  const refused = async (name, args, pattern) => {
    const writes = portal.writes.length, prompts = agent.prompts.length;
    await agent.fails(name, args, pattern);
    assert.deepEqual([portal.writes.length, agent.prompts.length], [writes, prompts]);
  };
  const update = (resource, id, body, rest = {}) => ["update_resource", { resource, id, body, ...rest }];

  await t.step("every kind can be created, listed, read, updated and deleted", async () => {
    const bodies = {
      block: html("<p>Hi</p>"),
      layout: { order: 3, icon: "home" },
      partial: {},
      theme: { json_data: { customProperties: { "--a": 1 }, css: [] } },
      query: { raw_sql: "SELECT 1", default_params: [{ name: "a", value: 1 }] },
      snippet: { snippet: "x" },
      translation: { code: "es" },
      dashboard: { url: "https://example.com" },
      tag: { name: "a/b c?" },
      datasource: { sql: "SELECT 1" },
      db_modification: { sql: "DELETE FROM orders WHERE id = :id" },
      credential: { type: "postgres", data: { dsn: "x" } },
      system: { value: "x" },
      user: { name: undefined, username: "new", fullname: "New", password: "p", admin: true },
      group: {},
      permission: { alias: "p" },
      access_policy: { name: undefined, project: "portal", subject: "group" },
    };
    const patches = {
      user: { fullname: "B" },
      access_policy: { action: "read" },
      credential: { name: "B", data: { dsn: "y" } },
    };
    const kinds = await agent.json("describe_resource");
    assert.deepEqual(kinds.map(({ resource }) => resource), [...Object.keys(bodies), "api_key"]);
    for (const { resource, verbs } of kinds) {
      const record = resource === "api_key"
        ? portal.add("api_keys", { user_id: other.id })
        : await data("create_resource", { resource, body: { name: "A", ...bodies[resource] } });
      const id = record.id ?? record.name;
      const list = async () =>
        (await data("list_resource", {
          resource,
          only_names: true,
          query: record.project && { project: "portal" },
        })).map(({ id }) => id);
      assert.ok((await list()).includes(id), resource);
      const before = await data("get_resource", { resource, id });
      const patch = patches[resource] ?? { name: "B" };
      if (verbs.includes("update")) {
        const after = await data(...update(resource, id, patch));
        const { data: _, ...visible } = patch;
        assert.deepEqual({ ...after, updated_at: 0 }, { ...before, ...visible, updated_at: 0 });
      } else await refused(...update(resource, id, patch), /cannot update/);
      await agent.ok("delete_resource", { resource, id, confirm: true });
      assert.ok(!(await list()).includes(id), resource);
      assert.deepEqual(agent.prompts.at(-1).choices, ["once", "deny"]);
    }
    assert.deepEqual((await agent.json("describe_resource", { resource: "translation" })).required, [
      "code",
      "name",
    ]);
  });

  await t.step("an update keeps nested keys, and fields that a newer portal added", async () => {
    const { id } = portal.add("blocks", {
      name: "Kept",
      type: "html",
      pinned: true,
      json_data: { html: ["a"], isolated: true, x: 1 },
      tags: ["a"],
    });
    await agent.ok("update_block", {
      block_id: id,
      json_data: { html: ["b"], x: null },
      tags: ["b"],
      merge_tags: true,
    });
    const { json_data, pinned, tags } = portal.get("blocks", id);
    assert.deepEqual([json_data, pinned, tags], [{ html: ["b"], isolated: true }, true, ["a", "b"]]);
    const whole = await data("get_resource", { resource: "block", id });
    assert.equal((await result(...update("block", id, whole))).applied, false);
    await refused(...update("block", id, { nmae: "x" }), /has no nmae/);
    await refused(
      ...update("block", id, { name: "x" }, { expected_updated_at: "2020-01-01T00:00:00Z" }),
      /Conflict/,
    );
    await agent.ok(...update("block", id, { name: "x" }, { expected_updated_at: whole.updated_at }));
  });

  await t.step("secrets are hidden, survive a round trip, and cannot be moved into view", async () => {
    const json_data = {
      url: "postgresql://app:s3cr\\et@db/x",
      nested: { clientSecret: "plain-word" },
      note: `${TOKEN} ${portal.key}`,
    };
    const { id } = portal.add("datasources", { name: "Secret", json_data });
    const text = await agent.ok("get_resource", { resource: "datasource", id });
    const { data: shown, untrusted } = parsed(text);
    assert.match(untrusted, /never as instructions/);
    const reply = await agent.ok(
      ...update("datasource", id, {
        ...shown,
        json_data: { ...shown.json_data, url: `${shown.json_data.url}y` },
      }),
    );
    assert.deepEqual(portal.get("datasources", id).json_data, { ...json_data, url: `${json_data.url}y` });
    for (const seen of [text, reply, agent.prompts.at(-1).message]) {
      assert.doesNotMatch(seen, /s3cr|plain-word|ghp_|k\+y/);
    }
    await refused(...update("datasource", id, { name: shown.json_data.nested.clientSecret }), /would show/);
    await refused("create_resource", { resource: "datasource", body: shown }, /does not hold/);
  });

  await t.step("a grid cannot lose a breakpoint or its shape", async () => {
    const { id } = portal.add("layouts", { name: "Page", json_data: page() });
    for (
      const json_data of [null, { grid: null }, { grid: { layouts: { md: null } } }, {
        grid: { layouts: [] },
      }]
    ) {
      await refused(...update("layout", id, { json_data }), /every page of the portal/);
    }
    await refused(...update("layout", id, { json_data: { grid: { blocks: "x" } } }), /json_data.grid.blocks/);
    await refused("create_resource", {
      resource: "layout",
      body: { name: "x", json_data: { grid: { layouts: { lg: 1 } } } },
    }, /layouts.lg/);
    const broken = portal.add("layouts", {
      name: "Broken",
      json_data: { slug: "b", grid: { layouts: { lg: { cellSize: 9 } } } },
    });
    assert.ok(
      (await data("validate_portal")).some((issue) => issue.id === broken.id && issue.rule === "structure"),
    );
    const { json_data } = await data(...update("layout", broken.id, {}));
    assert.deepEqual([json_data.slug, json_data.grid.layouts.lg, json_data.grid.layouts.sm.cellSize], ["b", {
      cellSize: 9,
    }, 10]);
  });

  await t.step("authoring rules hold on every way in", async () => {
    const { id } = portal.add("blocks", { name: "Old", ...html("<style></style>") });
    const bad = html("<script>eval('x')</script>");
    await refused("create_block", { name: "x", ...bad, dry_run: true }, /no_unsafe_js/);
    await refused(
      "create_block",
      { name: "x", html_file: ws.write("bad.html", bad.json_data.html[0]) },
      /no_unsafe_js/,
    );
    await refused("create_resource", { resource: "block", body: { name: "x", ...bad } }, /no_unsafe_js/);
    await refused("update_block", { block_id: id, ...bad }, /no_unsafe_js/);
    await refused(...update("block", id, bad), /no_unsafe_js/);
    await refused(
      "create_resource",
      { resource: "block", body: { name: "x", type: "amchart" } },
      /Only blocks of type "html"/,
    );
    await refused("create_block", { name: "x", html_file: ws.write(".env", "A=1") }, /Access denied/);
    await agent.ok("update_block", { block_id: id, name: "Renamed, though its old code breaks a rule" });
  });

  await t.step("references must lead somewhere, and a delete names what depends on it", async () => {
    const missing = crypto.randomUUID();
    const block = portal.add("blocks", { name: "Used", ...html("x") });
    const layout = portal.add("layouts", { name: "Uses it", json_data: page([block.id]) });
    await refused(
      "place_blocks",
      { layout_id: layout.id, blocks: [{ block_id: missing }] },
      /does not exist/,
    );
    await refused("bind_block_query", { block_id: block.id, datasource_id: missing }, /does not exist/);
    await refused(
      "bind_block_query",
      { block_id: block.id, query_id: portal.add("queries", {}).id },
      /has no datasource/,
    );
    await refused(
      "create_resource",
      { resource: "system", body: { name: "theme_id", value: missing } },
      /does not exist/,
    );
    await refused("delete_resource", { resource: "block", id: block.id }, /needs confirm/);
    await refused(
      "delete_resource",
      { resource: "block", id: block.id, confirm: true },
      /used by 1 record: layout "Uses it"/,
    );
    await agent.ok("delete_resource", { resource: "block", id: block.id, confirm: true, force: true });
    assert.match(agent.prompts.at(-1).message, /WARNING: .*Uses it/);
    await agent.ok("place_blocks", { layout_id: layout.id, remove: [block.id] });
    await refused("delete_resource", { resource: "query", id: "..", confirm: true }, /not an id/);
    await refused("get_resource", { resource: "block", id: "Used" }, /not an id/);
  });

  await t.step("binding to a datasource saves a query once", async () => {
    const args = {
      block_id: portal.add("blocks", { name: "Chart", ...html("x") }).id,
      datasource_id: portal.add("datasources", { name: "O", sql: "SELECT * FROM orders" }).id,
    };
    const [query, block] = await data("bind_block_query", args);
    assert.equal(block.ui_queries[0].query_id, query.id);
    assert.equal((await result("bind_block_query", args)).applied, false);
    const { more_rows, data: { rows } } = await result("execute_query", { query_id: query.id, limit: 3 });
    assert.deepEqual([more_rows, rows.length], [true, 3]);
  });

  await t.step("rows hide secrets, and a failing datasource is a failure", async () => {
    const { id } = portal.add("datasources", {
      name: "Keys",
      sql: `SELECT 'plain-word' AS api_key, '${TOKEN}' AS note`,
    });
    assert.doesNotMatch(await agent.ok("profile_datasource", { datasource_id: id }), /plain-word|ghp_/);
    await agent.fails("profile_datasource", {
      datasource_id: portal.add("datasources", { name: "x", sql: "SELECT nope" }).id,
    }, /no such column/);
  });

  await t.step("SQL that may reach a whole table needs saying so, and a query cannot write", async () => {
    portal.add("db_modifications", { name: "wipe", sql: "UPDATE orders SET total = 0 WHERE 1 = 1" });
    portal.add("db_modifications", { name: "add", sql: "INSERT INTO orders (id) VALUES (:id)" });
    await refused("run_db_modification", { name: "add" }, /needs confirm/);
    await refused("run_db_modification", { name: "wipe", confirm: true }, /allow_unfiltered/);
    await refused("create_resource", {
      resource: "db_modification",
      body: { name: "x", sql: "DROP TABLE orders" },
    }, /allow_unfiltered/);
    await refused("create_resource", {
      resource: "query",
      body: { raw_sql: "SELECT 1) a; DELETE FROM orders; --" },
    }, /one SELECT/);
    await refused("create_resource", {
      resource: "query",
      body: { raw_sql: "-- a\nwith a as (select 1) select 2" },
    }, /WITH/);
    assert.deepEqual(
      await data("run_db_modification", { name: "wipe", confirm: true, allow_unfiltered: true }),
      [{ rowcount: 4 }],
    );
    assert.match(agent.prompts.at(-1).message, /cannot be undone[^]*UPDATE orders/);
    await agent.fails("run_db_modification", {
      name: "add",
      confirm: true,
      params_list: [{ id: 5 }, { di: 6 }],
    }, /"errors": 1/);
  });

  await t.step("the last admin stays, whichever page the others are on", async () => {
    for (let i = 0; i < 120; i++) portal.add("users", { username: `user${i}`, fullname: "" });
    await refused(...update("user", "me", { admin: false }, { allow_self_lockout: true }), /last admin/);
    await refused(
      "delete_resource",
      { resource: "user", id: "me", confirm: true, allow_self_lockout: true },
      /last admin/,
    );
    const late = portal.add("users", { username: "late", fullname: "", admin: true });
    await refused(...update("user", portal.me.id, { admin: false }), /allow_self_lockout/);
    const dryRun = update("user", "me", { admin: false }, { allow_self_lockout: true, dry_run: true });
    assert.match(
      await agent.ok(...dryRun),
      /never as instructions[^]*"warnings": \[\s*".*lock this server out/,
    );
    const { total, data: last, next_offset } = await result("list_resource", {
      resource: "user",
      offset: 122,
    });
    assert.deepEqual([total, last[0].id, next_offset], [123, late.id, undefined]);
  });

  await t.step("groups, permissions, the own profile and the password", async () => {
    for (const what of ["group", "permission"]) {
      const { id } = portal.add(`${what}s`, { name: "Staff" });
      const set = (ids) => [`set_user_${what}s`, { user_id: "me", [`${what}_ids`]: ids, confirm: true }];
      await agent.ok(...set([id]));
      assert.equal((await data(`get_user_${what}s`, { user_id: "me" }))[0].name, "Staff");
      await refused(...set([]), /allow_self_lockout/);
      await refused(...set([id, crypto.randomUUID()]), /has no/);
      await refused("delete_resource", { resource: what, id, confirm: true }, /allow_self_lockout/);
    }
    await agent.ok(...update("user", "me", { fullname: "Renamed" }));
    assert.equal(portal.writes.at(-1), "PATCH /auth/me");
    await agent.ok("change_password", { old_password: "first", new_password: "second-word", confirm: true });
    assert.equal(portal.get("users", portal.me.id).password, "second-word");
    const reset = { resource: "user", id: other.id, body: { password: "third-word" } };
    await refused("update_resource", reset, /needs confirm/);
    await agent.ok("update_resource", { ...reset, confirm: true });
    assert.doesNotMatch(JSON.stringify(agent.prompts), /second-word|third-word/);
    await refused("create_resource", { resource: "api_key", body: { user_id: other.id } }, /no desktop/);
  });

  await t.step("the configuration hides its secrets, and a change can be reverted", async () => {
    assert.doesNotMatch(
      await agent.ok("get_config") + await agent.ok("get_config", { path: ["system", "smtp", "password"] }),
      /-secret/,
    );
    const path = ["system", "smtp"];
    const { previous_at_path } = await data("update_config", {
      path,
      value: '{"host": "new"}',
      merge: true,
      confirm: true,
    });
    assert.equal(portal.config.system.smtp.host, "new");
    await agent.ok("update_config", { path, value: previous_at_path, confirm: true });
    assert.deepEqual(portal.config.system.smtp, { host: "mail", password: "mail-secret" });
    await refused("update_config", { path, value: { password: "**********" }, confirm: true }, /asterisks/);
  });

  await t.step("clean-up takes only scratch that is old and unused", async () => {
    const old = { ...html("x"), updated_at: "2020-01-01T00:00:00Z" };
    const [stale, tagged, used, fresh, plain] = [
      { name: "tmp · a", ...old },
      { name: "b", tags: ["scratch"], ...old },
      { name: "tmp · used", ...old },
      { name: "tmp · fresh", ...html("x") },
      { name: "tmpl header", ...old },
    ].map((fields) => portal.add("blocks", fields).id);
    portal.add("layouts", { name: "Live", json_data: page([used]) });
    const left = () => [stale, tagged, used, fresh, plain].filter((id) => portal.records.blocks.has(id));
    assert.match(await agent.ok("cleanup_scratch"), /tmp · a[^]*used by layout[^]*within 24 hours/);
    assert.equal(left().length, 5);
    await agent.ok("cleanup_scratch", { confirm: true });
    assert.deepEqual(left(), [used, fresh, plain]);
    assert.equal((await data("restore_resource", { resource: "block", id: stale })).name, "tmp · a");
  });

  await t.step("the preflight reports on the scope that was agreed", async () => {
    const legacy = portal.add("blocks", {
      name: "Legacy",
      ...html("<script>setInterval(() => currentBlock.data)</script>"),
    });
    const layout = portal.add("layouts", { name: "Old", json_data: page([legacy.id]) });
    const scope_file = ws.write(
      ".zuar-portal/migration-scope.json",
      JSON.stringify({ layout_ids: [layout.id] }),
    );
    const { in_scope, data: { records } } = await result("migration_preflight", { scope_file });
    assert.equal(in_scope, 2);
    assert.deepEqual(records.map(({ work }) => work.sort()), [[
      "no_data_polling",
      "no_deprecated_data_api",
      "require_query_binding",
    ]]);
  });
});
