import assert from "node:assert/strict";
import { startConsole, Visitor } from "../../console/visitor.ts";
import { TestProvider } from "./provider.ts";

Deno.test("the console stores and removes keys, all or none, and never shows one", async () => {
  await using provider = new TestProvider();
  await using ws = provider.workspace({ keys: { groq: "old-groq-key", deepseek: "kept-key" } });
  await using running = await startConsole(ws);
  const visitor = await Visitor.enter(running.link);
  const submit = (values) => visitor.ask("submitForm", { id: "provider-keys", values });

  await assert.rejects(submit({ openrouter: "fine", gemini: "two words" }), /gemini must be one word/);
  assert.equal(await submit({ gemini: " new-gemini-key ", groq: "" }), "2 keys changed.");
  const secrets = JSON.parse(ws.read("../.personal-mcp/secrets.json"));
  assert.deepEqual(secrets, { "provider:deepseek": "kept-key", "provider:gemini": "new-gemini-key" });
  const form = await visitor.ask("form", { id: "provider-keys" });
  assert.deepEqual(form.fields.filter(({ stored }) => stored).map(({ name }) => name), [
    "deepseek",
    "gemini",
  ]);
  assert.doesNotMatch(JSON.stringify(form), /kept-key|gemini-key/);
});
