import assert from "node:assert/strict";
import { HttpServer } from "../../mcp/http/server.ts";
import { eventually } from "../../support/programs.ts";
import { answers, calls, delegate, says, stalls, TestProvider } from "./provider.ts";

const READ = [["fs_read", { path: "a.txt" }]];

/** Starts a task whose last request hangs. */
async function hanging(provider, agent, ...before) {
  const request = stalls();
  provider.play(...before, request);
  const { task_id, status } = await agent.json("run_task", { prompt: "Take your time." });
  assert.equal(status, "running");
  await eventually(() => request.open);
  return { task_id, request };
}

Deno.test("limits and cancelling", async (t) => {
  await using provider = new TestProvider();
  await using ws = provider.workspace({
    files: { "a.txt": "a", "big.txt": "many words here\n".repeat(500) },
    tasks: { max_concurrent: 1, max_steps: 3, max_total_tokens: 1500 },
  });
  const [agent, other] = await Promise.all([
    ws.connect({ approve: "once" }),
    ws.connect({ approve: "once" }),
  ]);

  await t.step(
    "a running task is seen everywhere, and cancelling stops its request",
    async () => {
      const { task_id, request } = await hanging(provider, agent);
      assert.equal((await agent.json("get_task_status", { task_id })).status, "running");
      await agent.fails("get_task_result", { task_id }, /still running/);
      assert.deepEqual((await other.json("tasks_status")).running.map(({ title }) => title), [
        "Take your time.",
      ]);
      const { stdout } = await ws.cli(["status"]);
      assert.equal(stdout.match(/stdio {2}pid \d+/g).length, 2);
      assert.match(stdout, new RegExp(`${task_id} +running +test/small +0 steps +Take your time`));

      assert.equal((await agent.json("cancel_task", { task_id })).status, "cancelled");
      await eventually(() => !request.open);
    },
  );

  await t.step("tasks beyond the limit wait their turn, over all servers", async () => {
    const first = await hanging(provider, agent);
    provider.play(says("One."), says("Two."));
    const queued = [];
    for (const by of [other, agent, agent]) queued.push(await by.json("run_task", { prompt: "Me too." }));
    assert.deepEqual(queued.map(({ status }) => status), ["queued", "queued", "queued"]);
    assert.equal((await other.json("tasks_status")).queued.length, 3);
    const [one, dropped, two] = queued.map(({ task_id }) => task_id);
    await agent.fails("get_task_result", { task_id: one }, /still queued/);
    const cancelled = await other.json("cancel_task", { task_id: dropped });
    assert.deepEqual([cancelled.status, cancelled.duration_ms, provider.requests], ["cancelled", 0, []]);
    await agent.ok("cancel_task", { task_id: first.task_id });
    assert.equal(
      (await agent.json("get_task_result", { task_id: two, esperar_segundos: 50 })).answer,
      "Two.",
    );
    assert.equal((await agent.json("get_task_result", { task_id: one })).answer, "One.");
  });

  await t.step("another server can cancel it", async () => {
    const { task_id, request } = await hanging(provider, agent);
    assert.equal((await other.json("cancel_task", { task_id })).status, "cancelled");
    await eventually(() => !request.open);
  });

  await t.step("so can a wait for a rate limit be", async () => {
    provider.play(answers(429, { error: "Later" }, { "retry-after": "100" }));
    const { task_id } = await agent.json("run_task", { prompt: "Wait." });
    await eventually(async () => (await agent.json("get_task_status", { task_id })).errors.length);
    assert.equal((await agent.json("cancel_task", { task_id })).status, "cancelled");
  });

  await t.step("cancelling the call that waits cancels its task", async () => {
    const request = stalls();
    provider.play(request);
    const caller = new AbortController();
    const call = agent.call("run_task", { prompt: "Wait.", wait_seconds: 50 }, { signal: caller.signal });
    await eventually(() => request.open);
    caller.abort();
    await assert.rejects(call);
    await eventually(async () => !request.open && (await agent.json("tasks_status")).running.length === 0);
  });

  await t.step(
    "a wait that runs out leaves the task running, and a finished task is left alone",
    async () => {
      const { promise: released, resolve: release } = Promise.withResolvers();
      provider.play(() => released.then(says("Late.")));
      const { task_id, status } = await delegate(agent, { wait_seconds: 1 });
      assert.equal(status, "running");
      release();
      assert.equal((await other.json("get_task_result", { task_id, wait_seconds: 50 })).answer, "Late.");
      assert.equal((await agent.json("cancel_task", { task_id })).status, "completed");
      await agent.fails("get_task_status", { task_id: "task_none" }, new RegExp(`Recent tasks: ${task_id}`));
    },
  );

  await t.step("steps, tokens and time end a task, and it says which", async () => {
    const ends = async (args, ...script) => {
      provider.play(...script);
      const { status, limit_reached, steps } = await delegate(agent, args);
      return [status, limit_reached, steps];
    };
    assert.deepEqual(await ends({}, ...Array.from({ length: 9 }, () => calls(READ))), [
      "cancelled",
      "steps",
      3,
    ]);
    assert.deepEqual(await ends({}, calls(READ), calls(READ), says("Just in time.")), [
      "completed",
      undefined,
      3,
    ]);
    const usage = { prompt_tokens: 1400, completion_tokens: 100 };
    assert.deepEqual(await ends({}, calls(READ, { usage }), says("No.")), ["cancelled", "tokens", 1]);
    const tooMuchToSend = calls([["fs_read", { path: "big.txt" }]]);
    assert.deepEqual(await ends({}, tooMuchToSend, says("No.")), ["cancelled", "tokens", 1]);
    const unreported = calls(READ, { usage: null, before: [{ content: "word ".repeat(600) }] });
    assert.deepEqual(await ends({}, unreported, says("No.")), ["cancelled", "tokens", 1]);
    assert.deepEqual(await ends({ timeout: 200 }, stalls()), ["cancelled", "time", 0]);
  });
});

Deno.test("results, interruptions and the hourly limit outlive a server", async () => {
  await using provider = new TestProvider();
  await using ws = provider.workspace({ tasks: { max_per_hour: 3 } });
  const first = await ws.connect({ approve: "once" });
  provider.play(says("Kept."));
  const done = await delegate(first);
  const closed = await hanging(provider, first);
  await first.close();

  await using server = await HttpServer.start(ws);
  const remote = await server.connect({ approve: "once" });
  await remote.fails("get_task_result", { task_id: done.task_id }, /There is no task.*Recent tasks: none/);
  const killed = await hanging(provider, remote, calls([["fs_write", { path: "half.txt", content: "x" }]]));
  server.child.kill("SIGKILL");
  await server.ended;

  const agent = await ws.connect({ approve: "once" });
  assert.deepEqual(await agent.json("get_task_result", { task_id: done.task_id }), done);
  for (const { task_id } of [closed, killed]) {
    const { status, reason } = await agent.json("get_task_result", { task_id });
    assert.deepEqual([status, reason], ["interrupted", "The server stopped before the task finished."]);
  }
  const { files_changed, change_id } = await agent.json("get_task_result", { task_id: killed.task_id });
  assert.deepEqual(files_changed, [ws.path("half.txt")]);
  await agent.ok("history_undo", { id: change_id });
  assert.ok(!ws.exists("half.txt"));
  await agent.fails("run_task", { prompt: "One more." }, /3 tasks an hour.*Try again in \d+ minutes/);

  ws.write("../elsewhere/a.txt", "");
  ws.configure({ ...provider.config(), security: { paths_allow: ["~/elsewhere"] } });
  await (await ws.connect()).fails("get_task_result", { task_id: done.task_id }, /There is no task/);
});

Deno.test("keys are set from standard input, and reach only their provider", async () => {
  await using provider = new TestProvider();
  await using ws = provider.workspace();
  const key = "some-key-0123456789";
  const [set, onLine, spaced, unknown] = await Promise.all([
    ws.cli(["keys", "set", "groq"], { input: `\ufeff ${key}\r\n` }),
    ws.cli(["keys", "set", "gemini", key]),
    ws.cli(["keys", "set", "gemini"], { input: `Bearer ${key}` }),
    ws.cli(["keys", "set", "nope"], { input: key }),
  ]);
  assert.deepEqual([set.code, onLine.code, spaced.code, unknown.code], [0, 1, 1, 1]);
  const listed = await ws.cli(["keys"]);
  assert.match(listed.stdout, /groq +stored\ngemini +not set.*ollama +none needed/s);
  assert.ok(!JSON.stringify([set, onLine, spaced, unknown, listed]).includes(key));

  const agent = await ws.connect({ approve: "once" });
  provider.play(says("A"), says("B"));
  await delegate(agent, { provider: "groq", model: "m" });
  await delegate(agent);
  assert.deepEqual(provider.requests.map(({ headers }) => headers.authorization), [
    `Bearer ${key}`,
    undefined,
  ]);
  await ws.cli(["keys", "remove", "groq"]);
  await agent.fails("run_task", { prompt: "Do it.", provider: "groq", model: "m" }, /Groq has no key/);
});

Deno.test("a task ends when its workspace is no longer allowed", async () => {
  await using provider = new TestProvider();
  await using ws = provider.workspace({ files: { "a.txt": "a", "other/b.txt": "b" } });
  const agent = await ws.connect({ approve: "once" });
  provider.play(async () => {
    ws.configure({ ...provider.config(), security: { paths_allow: [ws.path("other")] } });
    await eventually(async () => (await agent.call("fs_read", { path: ws.path("a.txt") })).isError);
    return calls(READ)();
  });
  assert.match((await delegate(agent)).reason, /workspace is no longer allowed/);
  assert.equal(provider.requests.length, 1);
});

Deno.test("a task ends when the consent that it needed is withdrawn", async () => {
  await using provider = new TestProvider();
  await using ws = provider.workspace({ files: { "a.txt": "a" }, tasks: { allow_dangerous: true } });
  const agent = await ws.connect({ approve: "once" });
  for (
    const [allow_dangerous, tasks, reason] of [
      [true, { allow_dangerous: false }, /allow_dangerous off/],
      [false, { enabled: false }, /delegation off/],
    ]
  ) {
    provider.play(async () => {
      ws.configure(provider.config(tasks));
      await eventually(async () =>
        (await agent.call("run_task", { prompt: "Do it.", allow_dangerous, dry_run: true })).isError
      );
      return calls([["fs_delete", { path: "a.txt" }], ["fs_write", { path: "a.txt", content: "x" }]])();
    });
    assert.match((await delegate(agent, { allow_dangerous })).reason, reason);
    assert.equal(ws.read("a.txt"), "a");
  }
});

Deno.test("a local model is reached directly, whatever HTTP_PROXY says", async () => {
  await using provider = new TestProvider();
  await using proxy = new TestProvider();
  await using ws = provider.workspace();
  const agent = await ws.connect({ approve: "once", env: { HTTP_PROXY: proxy.origin } });
  provider.play(says("Direct."));
  assert.deepEqual([(await delegate(agent)).answer, proxy.requests], ["Direct.", []]);
});
