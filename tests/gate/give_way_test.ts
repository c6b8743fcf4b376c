import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { loadSettings } from "../../src/config/load.ts";
import { Gate } from "../../src/gate/gate.ts";
import { Runtime } from "../../src/gate/runtime.ts";
import { defineTool } from "../../src/gate/tool.ts";
import { OS } from "../../src/platform/host.ts";
import { Workspace } from "../support/workspace.ts";

/** Which ends first: a call that takes a second, or giving way to it. Timers fire in order on any machine. */
async function firstToEnd(run) {
  await using ws = new Workspace();
  const tool = defineTool({ name: "slow", description: "", impact: "read", input: {}, run });
  const settings = loadSettings({}, { os: OS, home: ws.home, env: () => undefined });
  const runtime = new Runtime(settings, new Map([[tool.name, tool]]), "cli");
  runtime.workers.run = () => delay(1000, "done");
  try {
    const gate = runtime.service(Gate);
    const call = gate.call(tool.name, {}, { principal: "local" });
    await delay(0);
    return await Promise.race([call.then(({ text }) => text), gate.giveWay().then(() => "gave way")]);
  } finally {
    await runtime.close();
  }
}

Deno.test("background work waits for a call's job, but not for a call that only waits", async () => {
  assert.equal(await firstToEnd((_checked, _args, call) => call.job("read.text", {})), "done");
  assert.equal(await firstToEnd(() => delay(1000, "done")), "gave way");
});
