import assert from "node:assert/strict";
import { hash } from "node:crypto";
import * as fc from "fast-check";
import { Audit } from "../../src/store/audit.ts";
import { Store } from "../../src/store/store.ts";
import { locationsOf, sql } from "../changes/support.ts";
import { Workspace } from "../support/workspace.ts";

const entry = (more = {}) => ({
  ...{ at: Date.now(), pid: 1, principal: "local", tool: "t", args: "{}" },
  ...{ outcome: "ok", detail: null, approval: null, duration_ms: 1, ...more },
});

function scratchAudit(ws, maxEntries) {
  const store = new Store(locationsOf(ws));
  /** Runs `work`, then puts the store back as it was. */
  const briefly = (work) => {
    store.run("BEGIN");
    try {
      return work();
    } finally {
      store.run("ROLLBACK");
    }
  };
  return { store, audit: new Audit(store, maxEntries), briefly, [Symbol.dispose]: () => store.close() };
}

Deno.test("verify names the first row that was touched, also after trimming", async () => {
  await using ws = new Workspace();
  using scratch = scratchAudit(ws, 20);
  const { store, audit, briefly } = scratch;
  for (let i = 1; i <= 50; i++) audit.append(entry({ args: `{"n":${i}}` }));
  assert.deepEqual({ ...audit.verify(), head: 0 }, { intact: true, rows: 20, trimmed: 30, head: 0 });
  const found = (...statements) =>
    briefly(() => {
      for (const statement of statements) store.run(statement);
      const { id, fault } = audit.verify();
      return `${id} ${fault}`;
    });

  const edits = ["at = 5", "pid = NULL", "principal = 'x'", "tool = 'x'", "args = '[]'", "outcome = 'denied'"]
    .concat("detail = ''", "approval = 'x'", "duration_ms = 2", "previous = 'x'", "hash = 'x'");
  for (let id = 31; id <= 50; id++) {
    for (const edit of edits) {
      assert.equal(found(`UPDATE audit SET ${edit} WHERE id = ${id}`), `${id} edited`, edit);
    }
    assert.equal(found(`DELETE FROM audit WHERE id = ${id}`), `${id} removed`);
    assert.equal(found(`DELETE FROM audit WHERE id >= ${id}`), `${id} removed`);
    if (id === 50) continue;
    const swap = [[id, 0], [50, id], [0, 50]].map(([from, to]) =>
      `UPDATE audit SET id = ${to} WHERE id = ${from}`
    );
    assert.equal(found(...swap), `${id} reordered`);
  }
  assert.equal(found("DELETE FROM audit"), "31 removed");
  assert.equal(
    found("INSERT INTO audit VALUES (51, 1, 1, '', '', '', '', '', '', 1, '', '')"),
    "51 inserted",
  );

  briefly(() => {
    store.run("DELETE FROM audit WHERE id = 50");
    audit.append(entry());
    assert.equal(audit.verify().id, 50, "later calls do not cover a removal up");
  });
});

Deno.test("only a checkpoint shows that the whole chain was written anew", async () => {
  await using ws = new Workspace();
  using scratch = scratchAudit(ws, 100);
  const { store, audit } = scratch;
  for (const tool of ["a", "b", "c"]) audit.append(entry({ tool }));
  const { head } = audit.verify();
  audit.append(entry());
  assert.ok(audit.verify(head).intact);
  store.run("DELETE FROM audit");
  store.run("UPDATE audit_ends SET last_id = 0, last_hash = ''");
  for (const tool of ["a", "c"]) audit.append(entry({ tool }));
  assert.deepEqual([audit.verify().intact, audit.verify(head).fault], [true, "removed"]);
  audit.append(entry());
  assert.equal(audit.verify(head).fault, "rewritten");
});

Deno.test("whatever is appended verifies", async () => {
  await using ws = new Workspace();
  using scratch = scratchAudit(ws, 7);
  const text = fc.string({ unit: fc.constantFrom("a", "\0", "\ud800", "\ufeff", "é", "😀", "\n", '"') });
  const number = fc.double({ min: -1e12, max: 1e13, noNaN: true });
  await fc.assert(
    fc.property(
      fc.record({ tool: text, args: text, detail: fc.option(text), at: number, duration_ms: number }),
      (more) => {
        scratch.audit.append(entry(more));
        assert.ok(scratch.audit.verify().intact);
      },
    ),
    { seed: 1, numRuns: 200 },
  );
  assert.equal(scratch.audit.count(), 7);
});

Deno.test("filters, pages and usage", async () => {
  await using ws = new Workspace();
  using scratch = scratchAudit(ws, 1000);
  const { audit } = scratch;
  for (let i = 1; i <= 100; i++) audit.append(entry({ tool: "fs_read", at: i, duration_ms: i }));
  audit.append(entry({ tool: "fs_write", outcome: "denied", detail: "100% No", pid: 2 }));
  const ids = (filter) => audit.list(filter, 2).map(({ id }) => id);
  assert.deepEqual(ids({ tool: "fs_*", before: 101 }), [100, 99]);
  for (const filter of [{ outcome: "error" }, { text: "% no" }, { pid: 2 }, { since: 101 }]) {
    assert.deepEqual(ids(filter), [101]);
  }
  assert.deepEqual(audit.usage().map((row) => Object.values(row)), [
    ["fs_read", 100, 0, 50.5, 50, 95, 100],
    ["fs_write", 1, 1, 1, 1, 1, 1],
  ]);
});

Deno.test("the audit command", async (t) => {
  await using ws = new Workspace();
  const agent = await ws.connect({ approve: "once" });
  const token = `ghp_${"a1B2".repeat(9)}`;
  await agent.ok("fs_write", { path: ws.path("a"), content: "private words" });
  await agent.call("fs_read", { path: ws.path(`${token}\n\x1b[2J`) });
  await agent.call("fs_approve", { ticket_id: "perm_none", confirm_code: "731942" });

  await t.step("lists a row a line", async () => {
    const { stdout } = await ws.cli(["audit", "--outcome", "error", "--tool", "fs_r*"]);
    assert.match(stdout, /^\d+ {2}[\d :-]+ {2}fs_read [^\n]*\n$/);
    assert.ok(!stdout.includes("\x1b"));
  });

  await t.step("exports rows that can be checked elsewhere, without secrets, codes or contents", async () => {
    const { stdout } = await ws.cli(["audit", "export"]);
    for (const hidden of ["private words", token, "731942"]) assert.ok(!stdout.includes(hidden), hidden);
    const rows = stdout.trim().split("\n").map((line) => JSON.parse(line));
    assert.deepEqual([...new Set(rows.map(({ tool }) => tool))], ["fs_write", "fs_read", "fs_approve"]);
    rows.forEach(({ id: _, previous, hash: stated, ...fields }, i) => {
      assert.equal(previous, rows[i - 1]?.hash ?? "");
      assert.equal(stated, hash("sha256", previous + JSON.stringify(Object.values(fields))));
    });
  });

  await t.step("verifies", async () => {
    const checkpoint = /Checkpoint: (\S+)/.exec((await ws.cli(["audit", "verify"])).stdout)[1];
    assert.equal((await ws.cli(["audit", "verify", "--expect", checkpoint])).code, 0);
    sql(ws, "UPDATE audit SET tool = 'x' WHERE id = 2");
    const { code, stderr } = await ws.cli(["audit", "verify"]);
    assert.deepEqual([code, /Row 2 was edited/.test(stderr)], [1, true]);
  });
});
