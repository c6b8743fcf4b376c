import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join, sep } from "node:path";
import { MIGRATIONS } from "../../src/store/migrations/mod.ts";
import { locationsOf, snapshotOf, sql } from "../changes/support.ts";
import { Workspace } from "../support/workspace.ts";

const SCHEMA = "SELECT name, sql FROM sqlite_schema ORDER BY name";

function withFixture(format: number) {
  const ws = new Workspace({ files: { "edited.txt": "after\n" } });
  cpSync(join(import.meta.dirname, `../fixtures/store/format-${format}`), locationsOf(ws).data, {
    recursive: true,
  });
  sql(
    ws,
    "UPDATE change_actions SET action = replace(action, '<root>', ?)",
    JSON.stringify(ws.root + sep).slice(1, -1),
  );
  return ws;
}

for (let format = 1; format <= MIGRATIONS.length; format++) {
  Deno.test(`a store of format ${format} opens with all that it holds`, async () => {
    await using ws = withFixture(format);
    const agent = await ws.connect({ approve: "once" });
    assert.match(await agent.ok("journal_search", { query: "fixture" }), /A note from the fixture/);
    await agent.ok("history_undo", { since: "2000-01-01" });
    assert.deepEqual([ws.read("edited.txt"), ws.read("deleted.txt")], ["before\n", "deleted\n"]);
    assert.match((await ws.cli(["audit", "verify"])).stdout, /is intact/);

    await using fresh = new Workspace();
    await fresh.cli(["history"]);
    assert.deepEqual(
      sql(ws, SCHEMA),
      sql(fresh, SCHEMA),
      "A released format was edited. Add a migration instead.",
    );
  });
}

Deno.test("a store from a newer version is refused and left untouched", async () => {
  await using ws = withFixture(1);
  sql(ws, `PRAGMA user_version = ${MIGRATIONS.length + 1}`);
  const before = snapshotOf(locationsOf(ws).data);
  for (const args of [["serve"], ["audit"], ["undo"]]) {
    const { code, stdout, stderr } = await ws.cli(args);
    assert.deepEqual([code, stdout], [1, ""]);
    assert.match(stderr, /written by a newer personal-mcp.*Upgrade/);
  }
  assert.deepEqual(snapshotOf(locationsOf(ws).data), before);
});
