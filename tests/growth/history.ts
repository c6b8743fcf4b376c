import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { fillAudit, openStore, startConsole, Visitor } from "../console/visitor.ts";
import { type Scenario, scenario } from "./harness.ts";
import { changeIn, code, source, textOf } from "./inputs.ts";

const USUAL = { bytes: 50_000, edits: 20, changes: 100, calls: 1000 };

export const merging = scenario(async ({ scale, use, write, call, hasServer }) => {
  const text = `// first\n${code(USUAL.bytes * scale)}// last\n`;
  const path = write("a.ts", text);
  const edit = async (old_str: string, new_str: string, replace_all = false) =>
    changeIn(await call("fs_edit", { path, old_str, new_str, replace_all }));
  const first = await edit("// first\n", "// top\n");
  await use("history_diff", { id: first }, /^\+\/\/ top/m);
  await use("history_undo", { id: first }, () => textOf(path) === text);
  const renamed = await edit("readonly ", "final ", true);
  const byHand = (text: string) => text.replace("// first", "// top").replace(/\/\/ last\n$/, "// end\n");
  writeFileSync(path, byHand(textOf(path)));
  await use("history_undo, merged with a hand edit", { id: renamed }, () => textOf(path) === byHand(text));
  if (!hasServer) return;

  writeFileSync(path, source(USUAL.bytes));
  const ids = [];
  while (ids.length < USUAL.edits * scale) ids.push(await edit(`value${ids.length * 3} =`, "other ="));
  await use("history_undo, under many edits", { id: ids[0] }, () => textOf(path).includes("value0 ="));
  await use("history_undo, many edits", { since: ids[1] }, () => textOf(path).includes("value3 ="));
});

/** An hour's work, as the tools, the command line and the console show it and take it back. */
export const timeline: Scenario = async (bench) => {
  const { ws } = bench;
  const agent = await ws.connect({ approve: "session" });
  const oldest = ws.path("oldest.txt");
  await agent.ok("fs_write", { path: oldest, content: "text" });
  await using running = await startConsole(ws);
  const visitor = await Visitor.enter(running.link);
  await bench.trials(async ({ scale, use, command, time, path }) => {
    const ids = [];
    while (ids.length < USUAL.changes * scale) {
      const file = { path: path(`part${ids.length % 10}/${ids.length}.ts`), content: source(2000) };
      ids.push(changeIn(await agent.ok("fs_write", file)));
    }
    const [since] = ids;
    const written = path("part0/0.ts");
    await use("history_list", {}, new RegExp(ids.at(-1)));
    await use("history_list, one old file", { path: oldest }, /oldest\.txt/);
    await command("history", ["history"], new RegExp(ids.at(-1)));
    await command("history --search", ["history", "--search", "OLDEST"], /oldest\.txt/);
    await command("history ID", ["history", since], /value7 =/);
    await command("undo --since --dry-run", ["undo", "--since", since, "--dry-run"], /deleted/);

    const ask = async (work: string, input: object, check: (reply) => unknown) => {
      const reply = await time(`console: ${work}`, () => visitor.ask(work.replace(/,.*/, ""), input));
      assert.ok(check(reply), `${work} fails ${check}: ${JSON.stringify(reply)}`);
      return reply;
    };
    await ask("live", {}, ({ grants }) => grants.length > 0);
    await ask("changes", { limit: 50 }, ({ rows }) => rows.length === 50);
    await ask("changes, all", { limit: ids.length }, ({ rows }) => rows.length === ids.length);
    await ask("changes, by file", { limit: 50, file: "oldest" }, ({ rows }) => rows.length === 1);
    await ask("projects", {}, (projects) => projects.includes(ws.root));
    await ask("change", { id: since }, ({ diffs }) => diffs.length === 1);
    await ask("review", { since }, ({ diffs }) => diffs.length === ids.length);
    const changes = [{ key: "security.paths_deny", add: ["*.ts"], remove: [] }];
    await ask("checkSettings", { section: "folders", changes }, ({ findings }) => findings.length > 0);
    await ask("settings", {}, ({ hasFolders }) => hasFolders);
    const { token } = await ask("undo, preview", { since }, ({ token }) => token);
    await ask("undo", { since, answer: { token, decision: "once" } }, () => !existsSync(written));
    await command(
      "undo ID",
      ["undo", /chg_\w+/.exec(await agent.ok("history_list"))[0]],
      () => existsSync(written),
    );
    await use("history_undo, since a change", { since }, () => !existsSync(written));
  });
};

export const audit: Scenario = async (bench) => {
  await using running = await startConsole(bench.ws);
  const visitor = await Visitor.enter(running.link);
  await bench.trials(async ({ ws, scale, use, call, command, time }) => {
    {
      using store = openStore(ws);
      fillAudit(store, USUAL.calls * scale);
    }
    // Over HTTP, a client sees only its own calls.
    await call("fs_info", { path: ws.root });
    await use("mcp_audit_log", { n: 100 * scale }, /fs_info/);
    await use("get_metrics", {}, /uptime/);
    await command("audit --text", ["audit", "--text", "/N/7.txt"], /refused/);
    await command("audit verify", ["audit", "verify"], /intact/i);
    await command("audit export", ["audit", "export"], /7\.txt/);
    await command("status", ["status"], /Servers:/);
    const calls = await time("console: calls", () => visitor.ask("calls", { text: "/N/7.txt", limit: 100 }));
    assert.equal(calls[0].outcome, "refused");
    assert.ok((await time("console: overview", () => visitor.ask("overview"))).chain.intact);
  }, { config: { audit_max_entries: 1e6 } });
};
