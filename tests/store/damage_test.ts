import assert from "node:assert/strict";
import { join } from "node:path";
import { damagedStores } from "../../src/store/damage.ts";
import { changeIn, locationsOf, sql, startServer } from "../changes/support.ts";
import { eventually, posixTest, testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";

/** Overwrites the first page of a table or index, and makes running servers read it again. */
function spoil(ws, name: string) {
  const [{ rootpage }] = sql(ws, "SELECT rootpage FROM sqlite_schema WHERE name = ?", name);
  sql(ws, "INSERT INTO facts VALUES (?, '')", crypto.randomUUID());
  sql(ws, "PRAGMA wal_checkpoint(TRUNCATE)");
  using file = Deno.openSync(locationsOf(ws).database, { write: true });
  file.seekSync((rootpage - 1) * 4096, Deno.SeekMode.Start);
  file.writeSync(new Uint8Array(4096).fill(0x55));
}

Deno.test("a store that is not a database is set aside once, by servers that start together", async () => {
  await using ws = new Workspace();
  const garbage = "not a database ".repeat(1000);
  ws.write("../.personal-mcp/data/store.db", garbage);
  ws.write("../.personal-mcp/data/history/kept/old", "a deleted file");
  const [first, second] = await Promise.all([
    ws.connect({ approve: "once" }),
    ws.connect({ approve: "once" }),
  ]);
  const id = changeIn(await first.ok("fs_write", { path: ws.path("a"), content: "a" }));
  assert.match(
    await second.ok("history_undo", { since: "1h" }),
    new RegExp(`${id}.*lost with a damaged`, "s"),
  );

  const [{ folder }, ...more] = damagedStores(locationsOf(ws));
  assert.deepEqual(more, []);
  assert.equal(Deno.readTextFileSync(join(folder, "store.db")), garbage);
  assert.equal(Deno.readTextFileSync(join(folder, "kept/old")), "a deleted file");
  assert.match(Deno.readTextFileSync(join(locationsOf(ws).data, "server.log")), /found damaged/);
  const { stdout } = await ws.cli(["doctor"]);
  assert.match(stdout, /warning .*not a database.*empty: history, journal, audit.*\n.*Fix: .*recover/);
});

posixTest("damage under running servers costs only what it touched", async () => {
  await using ws = new Workspace({ files: { a: "old" } });
  const [first, second] = await Promise.all([
    ws.connect({ approve: "once" }),
    ws.connect({ approve: "once" }),
  ]);
  await first.ok("journal_add", { content: "worth keeping" });
  await first.ok("fs_write", { path: ws.path("a"), content: "new" });
  const lost = () => damagedStores(locationsOf(ws)).map(({ lost }) => lost);

  spoil(ws, "audit");
  assert.doesNotMatch(await first.ok("fs_read", { path: ws.path("a") }), /could not be recorded/);
  assert.match(await second.ok("journal_search", { query: "keeping" }), /worth keeping/);
  await second.ok("history_undo");
  assert.equal(ws.read("a"), "old");
  assert.match(await first.ok("history_list"), /Undo chg_/);
  assert.deepEqual(lost(), [["audit"]]);

  spoil(ws, "servers");
  assert.match((await ws.cli(["doctor"])).stdout, /were all carried over/);
  for (const agent of [first, second]) await agent.ok("history_list");
  await eventually(() => sql(ws, "SELECT * FROM servers").length === 2);
  assert.deepEqual(lost(), [["audit"], []]);
  assert.match((await ws.cli(["audit", "verify"])).stdout, /is intact/);
});

testWith(
  ["bwrap"],
  "a server starts on a full disk, reads, and does the rest once there is room",
  async () => {
    await using ws = new Workspace({ files: { a: "old" } });
    const { data } = locationsOf(ws);
    const fill = ["sh", "-c", 'cat /dev/zero > "$0/filler" 2> /dev/null; exec "$@"', data];
    await using agent = await startServer(ws, {
      mounts: ["--size", String(2 << 20), "--tmpfs", data, ...fill],
    });
    assert.match(
      await agent.ok("fs_read", { path: ws.path("a") }),
      /old.*could not be recorded.*disk is full/s,
    );
    await agent.fails("fs_write", { path: ws.path("a"), content: "new" }, /disk is full/);
    await agent.fails("journal_add", { content: "a note" }, /disk is full/);
    Deno.removeSync(`/proc/${agent.pid}/root${data}/filler`);
    await agent.ok("fs_write", { path: ws.path("a"), content: "new" });
    await agent.ok("history_undo");
    assert.equal(ws.read("a"), "old");
  },
);
