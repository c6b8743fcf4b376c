import assert from "node:assert/strict";
import { entriesIn } from "../../src/base/entry_outcomes.ts";
import { Tickets } from "../../src/approval/tickets.ts";
import { Audit } from "../../src/store/audit.ts";
import { eventually } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { openStore } from "./visitor.ts";

Deno.test("the audit says what really happened", async (t) => {
  await using ws = new Workspace({
    files: { "a.txt": "one\n", "b.txt": "two\n", ".env": "A=1", "Отчёт Straße.md": "" },
  });
  const agent = await ws.connect({ approve: "once" });
  const unanswered = await ws.connect();
  using store = openStore(ws);
  const audit = new Audit(store, 1000);
  const tickets = new Tickets(store);
  const last = (filter = {}) => audit.list(filter, 1)[0];
  const outcomes = ({ detail }) => entriesIn(detail).map(({ outcome, path }) => [outcome, path]);
  const [a, b, env, missing] = ["a.txt", "b.txt", ".env", "no\tsuch"].map((name) => ws.path(name));

  await t.step("each path of a batch has its outcome, and is found under it", async () => {
    await agent.ok("fs_read_multi", { paths: [a, env, missing] });
    assert.equal(last().outcome, "partial");
    assert.deepEqual(outcomes(last()), [["refused", env], ["input", missing.replace("\t", "\\t")], [
      "ok",
      a,
    ]]);
    for (const outcome of ["refused", "input", "error"]) assert.equal(last({ outcome }).id, last().id);
    assert.equal(last({ outcome: "ok" }), undefined);

    await agent.fails("fs_read_multi", { paths: [env] }, /Access denied/);
    assert.equal(last().outcome, "refused");
    await agent.ok("fs_read_multi", { paths: [a, b] });
    await eventually(() => last().outcome === "ok");
    assert.equal(last().detail, null);

    await agent.ok("fs_edit_batch", {
      edits: [a, b].map((path) => ({ path, old_str: "one", new_str: "1" })),
    });
    assert.deepEqual(outcomes(last()), [["input", b], ["ok", a]]);
    await agent.ok("fs_delete_batch", { paths: [ws.path("gone"), b] });
    assert.deepEqual(outcomes(last()), [["input", ws.path("gone")], ["ok", b]]);
  });

  await t.step("a call that asked shows how its request ended, also once the ticket is dropped", async () => {
    const ask = async (content) => (await unanswered.ticket("fs_write", { path: a, content })).ticket;
    const ids = [await ask("denied"), await ask("approved"), await ask("expired"), await ask("replaced")];
    tickets.decide(ids[0], "deny", "console");
    tickets.decide(ids[1], "once", "console");
    store.run("UPDATE tickets SET expires_at = 1 WHERE id = ?", ids[2]);
    ws.write("a.txt", "changed by hand\n");
    const replacement = await ask("replaced");
    assert.deepEqual(tickets.pending().map(({ id }) => id), [replacement]);

    store.run("DELETE FROM tickets WHERE id <> ?", replacement);
    assert.deepEqual(
      ["denied", "approved", "expired", "replaced", "pending"].map((outcome) => last({ outcome }).detail),
      [...ids, replacement],
    );
    assert.equal(audit.count({ outcome: "pending" }), 1);
  });

  await t.step("search ignores case in any script, and the chain holds", async () => {
    await agent.ok("fs_info", { path: ws.path("Отчёт Straße.md") });
    await eventually(() => last().tool === "fs_info");
    for (const text of ["ОТЧЁТ", "отче\u0308т STRASSE"]) assert.equal(last({ text })?.tool, "fs_info", text);
    assert.equal(last({ text: "ОТЧЁТЫ" }), undefined);
    assert.ok(audit.verify().intact);
  });
});
