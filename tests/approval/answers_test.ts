/** Answers that arrive from outside the call, as those of a terminal or the console do. */
import assert from "node:assert/strict";
import { Tickets } from "../../src/approval/tickets.ts";
import { locate } from "../../src/config/load.ts";
import { Store } from "../../src/store/store.ts";
import { Workspace } from "../support/workspace.ts";

function decide(ws, { ticket }, decision) {
  const store = new Store(locate({}, { home: ws.home, env: () => undefined }));
  assert.ok(new Tickets(store).decide(ticket, decision, "terminal"));
  store.close();
}

const write = (ws, name) => ["fs_write", { path: ws.path(name), content: "x" }];

Deno.test("a denial outranks a grant, and a grant settles the tickets that it covers", async () => {
  await using ws = new Workspace();
  const agent = await ws.connect();
  const tickets = [];
  for (const name of ["a", "b", "c"]) tickets.push(await agent.ticket(...write(ws, name)));
  decide(ws, tickets[0], "session");
  decide(ws, tickets[1], "deny");
  await agent.ok(...write(ws, "a"));
  await agent.fails(...write(ws, "b"), /^Denied by the person/);
  const retried = await agent.ticket(...write(ws, "b"));
  await agent.ok(...write(ws, "c"));
  assert.deepEqual((await agent.json("security_pending")).map(({ id }) => id), [retried.ticket]);
});

Deno.test("a session given while the server was down goes to the one that repeats the call", async () => {
  await using ws = new Workspace();
  const first = await ws.connect();
  const ticket = await first.ticket(...write(ws, "a"));
  await first.close();
  decide(ws, ticket, "session");
  const second = await ws.connect();
  for (const name of ["a", "b"]) await second.ok(...write(ws, name));
});

Deno.test("a grant on the whole home does not cover its settings", async () => {
  await using ws = new Workspace({ config: { security: { paths_allow: ["~"] } } });
  const agent = await ws.connect();
  decide(ws, await agent.ticket(...write(ws, "../note.txt")), "session");
  await agent.ok(...write(ws, ".editorconfig"));
  for (const name of ["../.vimrc", "../.config/nvim/init.lua"]) await agent.ticket(...write(ws, name));
});
