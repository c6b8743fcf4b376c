import assert from "node:assert/strict";
import * as fc from "fast-check";
import { loadSettings } from "../../src/config/load.ts";
import { Mailbox } from "../../src/workers/mailbox.ts";
import { WorkerPool } from "../../src/workers/pool.ts";
import { Workspace } from "../support/workspace.ts";

Deno.test("each job gets its own reply, by mailbox or by message, in any order and of any size", async () => {
  const texts = [0, 10, 5000, 300_000].map((size, i) => `${i}é\n`.repeat(size / 4));
  await using ws = new Workspace({ files: Object.fromEntries(texts.map((text, i) => [`${i}`, text])) });
  const pool = new WorkerPool(
    loadSettings({}, { os: Deno.build.os, home: ws.home, env: () => undefined }),
    undefined,
  );
  const jobs = {
    brief: async (i) =>
      assert.equal((await pool.run("read.text", { path: ws.path(`${i}`), budget: 1e6 })).text, texts[i]),
    other: async (i) => assert.equal(await pool.run("read.wholeText", { path: ws.path(`${i}`) }), texts[i]),
    failing: (i) =>
      assert.rejects(pool.run("read.text", { path: ws.path(`no${i}`), budget: 1 }), RegExp(`no${i}`)),
    async sending(i) {
      const { bytes } = await pool.run("edit.write", {
        path: ws.path("new"),
        content: texts[i],
        append: false,
      });
      assert.equal(new TextDecoder().decode(bytes), texts[i]);
    },
  };
  const job = fc.tuple(fc.constantFrom(...Object.keys(jobs), "brief", "brief"), fc.nat(3));
  try {
    await fc.assert(
      fc.asyncProperty(fc.array(job, { minLength: 1, maxLength: 2 }), async (together) => {
        await Promise.all(together.map(([kind, i]) => jobs[kind](i)));
      }),
      { seed: 24, numRuns: 200 },
    );

    let hadTurn = false;
    setTimeout(() => hadTurn = true);
    for (let i = 0; i < 5000 && !hadTurn; i++) await jobs.brief(1);
    assert.ok(hadTurn, "brief jobs in a row must let other work in");
  } finally {
    pool.close();
  }
});

Deno.test("a worker that has stopped listening gets one request as a message, and can then listen again", () => {
  const main = new Mailbox(), worker = new Mailbox(main.memory);
  const request = { job: "read.text", input: 1, within: undefined, linkedCredentials: [] };
  assert.equal(worker.takeRequest(1), undefined);
  assert.equal(main.putRequest(request), false);
  assert.equal(main.putRequest(request), true);
  assert.deepEqual(worker.takeRequest(1), request);
  assert.equal(worker.takeRequest(1), undefined);
});
