/**
 * Makes tests/fixtures/store/format-N from a short real session: `deno run -A scripts/store_fixture.ts`.
 * Run it when a release adds a format. The fixtures of released formats never change.
 */
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { fileURLToPath } from "node:url";
import { LOCAL } from "../src/base/principal.ts";
import { loadSettings } from "../src/config/load.ts";
import { Gate } from "../src/gate/gate.ts";
import { Runtime } from "../src/gate/runtime.ts";
import { MIGRATIONS } from "../src/store/migrations/mod.ts";
import { loadGroups, toolsOf } from "../src/tools/catalogue.ts";

const fixture = fileURLToPath(
  new URL(`../tests/fixtures/store/format-${MIGRATIONS.length}`, import.meta.url),
);
const base = Deno.realPathSync(Deno.makeTempDirSync());
const root = join(base, "project");
Deno.mkdirSync(root);
Deno.writeTextFileSync(join(root, "edited.txt"), "before\n");
Deno.writeTextFileSync(join(root, "deleted.txt"), "deleted\n");
Deno.env.set("PERSONAL_MCP_HOME", join(base, "home"));

const settings = loadSettings({ folders: [root] });
const runtime = new Runtime(settings, toolsOf(await loadGroups(settings)), "cli");
const gate = runtime.service(Gate);
const caller = { principal: LOCAL, canAsk: true };
const calls = {
  fs_edit: { path: "edited.txt", old_str: "before", new_str: "after" },
  fs_delete: { path: "deleted.txt" },
  journal_add: { content: "A note from the fixture", tags: ["kept"] },
};
for (const [tool, args] of Object.entries(calls)) {
  let result = await gate.call(tool, args, caller);
  if (result.ask) {
    result = await gate.call(tool, args, {
      ...caller,
      answer: { token: result.ask.token, decision: "once" },
    });
  }
  if (result.isError) throw new Error(result.text);
}
await runtime.close();

rmSync(fixture, { recursive: true, force: true });
cpSync(join(settings.locations.history, "kept"), join(fixture, "history", "kept"), { recursive: true });
const database = new DatabaseSync(settings.locations.database);
// The test puts its own folder in place of this mark.
for (const [table, column] of [["changes", "title"], ["change_actions", "action"], ["tickets", "request"]]) {
  database.prepare(`UPDATE ${table} SET ${column} = replace(${column}, ?, '<root>')`).run(`${root}/`);
}
database.exec("PRAGMA journal_mode = DELETE; PRAGMA page_size = 512; VACUUM; PRAGMA journal_mode = WAL");
database.close();
Deno.copyFileSync(settings.locations.database, join(fixture, "store.db"));
Deno.removeSync(base, { recursive: true });
