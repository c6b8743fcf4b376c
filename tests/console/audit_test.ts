import assert from "node:assert/strict";
import { Workspace } from "../support/workspace.ts";
import { startConsole, Visitor } from "./visitor.ts";

Deno.test("each save in the console leaves an audit row, without a secret's value", async () => {
  await using ws = new Workspace({ config: { tasks: { enabled: true } } });
  await using running = await startConsole(ws);
  const visitor = await Visitor.enter(running.link);
  const submit = (values) => visitor.ask("submitForm", { id: "provider-keys", values });
  const changes = [{ key: "security.commands.deny", add: [`curl -u ghp_${"a1B2".repeat(9)}`], remove: [] }];

  await visitor.ask("checkSettings", { section: "commands", changes });
  await visitor.ask("saveSettings", { changes });
  await submit({ gemini: "hunter2" });
  await assert.rejects(submit({ groq: "hunter2 twice" }), /one word/);

  const rows = (await visitor.ask("calls", { limit: 10 })).reverse();
  assert.deepEqual(rows.map(({ principal, tool, outcome }) => [principal, tool, outcome]), [
    ["console", "console:settings", "ok"],
    ["console", "console:form", "ok"],
    ["console", "console:form", "input"],
  ]);
  assert.match(rows[0].args, /security\.commands\.deny.*curl -u/);
  assert.deepEqual(JSON.parse(rows[1].args), { id: "provider-keys", fields: ["gemini"] });
  assert.doesNotMatch(JSON.stringify(rows), /hunter2|a1B2a1B2/);
  assert.ok((await visitor.ask("overview")).chain.intact);
});
