/** What can be shown about the binaries without running one. scripts/test_release.sh runs this. */
import assert from "node:assert/strict";
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { DIST, ROOT } from "../../scripts/ship/project.ts";
import { namesIn } from "../../src/cli/clients/client_config.ts";
import { BUNDLE_FLAGS, selfLaunch } from "../../src/platform/self.ts";
import { fixture } from "../documents/builders.ts";
import { eventually, run } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { connectTo, readAndWrite } from "./flows.ts";

const bundleIn = (folder) => Object.values(selfLaunch(`file://${folder}/main.js`)).flat();
const isRunning = (pattern) => new Deno.Command("pgrep", { args: ["-f", pattern] }).outputSync().success;

const inNewSession = async (agent, command) => ({
  session_id: (await agent.json("sh_session_start")).session_id,
  command,
});

async function mainFlows(t, ws, agent) {
  await t.step("read, approved write, undo", async () => {
    await readAndWrite(ws, agent);
    await agent.ok("fs_write", { path: ws.write("undone.txt", "before"), content: "after" });
    await agent.ok("history_undo");
    assert.equal(ws.read("undone.txt"), "before");
  });
  await t.step("search and documents", async () => {
    assert.match(await agent.ok("fs_search", { path: ws.root, pattern: "from the p.rson" }), /given\.txt/);
    assert.match(
      await agent.ok("fs_read", { path: ws.write("report.pdf", fixture("report.pdf")) }),
      /page 1/i,
    );
  });
  await t.step("confined commands", async () => {
    assert.match(
      await agent.ok("sh_exec", { command: "cat given.txt", working_dir: ws.root }),
      /from the person/,
    );
    await agent.ok("sh_exec", { command: "touch made.txt", working_dir: ws.root });
    assert.ok(ws.exists("made.txt"));
    assert.doesNotMatch(agent.prompts.at(-1).message, /unconfined/i);
  });
}

Deno.test("the bundle needs nothing beside it: no repository, no module cache, no network", async (t) => {
  await using ws = new Workspace();
  const [alone, cache] = [join(ws.base, "alone"), join(ws.base, "cache")];
  cpSync(DIST, alone, { recursive: true });
  const hidden = [ROOT, ws.env().DENO_DIR].flatMap((folder) => ["--tmpfs", folder]);
  const jail = ["bwrap", "--dev-bind", "/", "/", ...hidden, "--unshare-net", "--die-with-parent"];
  await using agent = await connectTo(ws, [...jail, ...bundleIn(alone)], { DENO_DIR: cache });
  await mainFlows(t, ws, agent);

  await t.step("a terminal session, through the native add-on", async () => {
    assert.match(
      await agent.ok("sh_session_send", await inNewSession(agent, "cat given.txt")),
      /from the person/,
    );
  });
  await t.step("every chunk loads", () => {
    const chunks = readdirSync(alone).filter((name) => /^(main|worker)-/.test(name));
    const script = `for (const name of ${
      JSON.stringify(chunks)
    }) await import("${alone}/" + name); Deno.exit()`;
    run("bwrap", [...jail.slice(1), Deno.execPath(), "eval", "--no-config", script], {
      env: ws.env({ DENO_DIR: cache }),
      cwd: ws.base,
    });
  });
  assert.deepEqual(namesIn(join(cache, "npm")), []);
});

Deno.test("the bundle under the flags that a config bakes in", async (t) => {
  await using ws = new Workspace({
    files: { "../a b/old.txt": "old", "../later/new.txt": "new", "../../temporary/.keep": "" },
  });
  const roots = [ws.root, ws.path("../a b")];
  const configure = (paths_allow) =>
    ws.configure({ security: { paths_allow, commands: { trusted_prefix: ["sleep"] } } });
  configure(roots);
  const env = { TMPDIR: join(ws.base, "temporary") };
  const [deno, ...general] = bundleIn(DIST);
  const flags = run(deno, [...general, "permissions"], { env: ws.env(env), clearEnv: true }).trim().split(
    "\n",
  );
  const baked = [deno, "run", ...BUNDLE_FLAGS, ...flags];
  await using agent = await connectTo(ws, [...baked, join(DIST, "main.js")], env);
  await mainFlows(t, ws, agent);

  await t.step("Deno itself refuses all else", () => {
    const attempts = [
      `Deno.readTextFileSync("${ws.path("../later/new.txt")}")`,
      `Deno.writeTextFileSync("${ws.home}/.bashrc", "")`,
      `new Deno.Command("/usr/bin/id").outputSync()`,
      `Deno.listen({ hostname: "127.0.0.2", port: 0 })`,
    ];
    for (const attempt of attempts) {
      assert.throws(() => run(deno, [...baked.slice(1), ws.write("attempt.js", attempt)]), /NotCapable/);
    }
  });
  await t.step("a timeout still ends the whole tree", async () => {
    const sleep = `sleep 99.${Deno.pid}`;
    await agent.fails("sh_exec", { command: `${sleep} | cat`, timeout: 1 }, /time/i);
    await eventually(() => !isRunning(sleep));
  });
  await t.step("a terminal and a link say that they need the general binary", async () => {
    await agent.fails("sh_session_send", await inNewSession(agent, "ls"), /general binary/);
    Deno.symlinkSync("a.txt", `${ws.write("folder/a.txt", "")}.link`);
    const operations = [{ action: "copy", source: ws.path("folder"), destination: ws.path("twin") }];
    await agent.fails("fs_batch", { operations }, /general binary/);
    assert.ok(!ws.exists("twin"));
  });
  await t.step("a new root asks for a new build, and the old ones still work", async () => {
    configure([...roots, ws.path("../later")]);
    const readNew = async () => (await agent.call("fs_read", { path: ws.path("../later/new.txt") })).text;
    await eventually(async () => /deno task compile --config/.test(await readNew()));
    assert.match(await agent.ok("fs_read", { path: ws.path("../a b/old.txt") }), /old/);
  });
});

Deno.test("compile embeds every file of the bundle, and lists its checksum", async () => {
  await using ws = new Workspace();
  // Deno stands in for the runtime that it would download. The result holds everything but cannot run.
  const env = { DENORT_BIN: Deno.execPath() };
  run(Deno.execPath(), ["task", "compile", "--config", ws.configFile, "--output", ws.path("out")], { env });
  const binary = Deno.readFileSync(ws.path("out/personal-mcp"));
  const names = readdirSync(DIST).filter((name) => name.endsWith(".js"));
  const size = names.reduce((sum, name) => sum + Deno.statSync(join(DIST, name)).size, 0);
  const embedded = new TextDecoder().decode(binary.subarray(-2 * size));
  for (const name of names) {
    assert.ok(embedded.includes(Deno.readTextFileSync(join(DIST, name))), name);
  }
  assert.ok(embedded.includes(`"argv":["--config","${ws.configFile}"]`));
  assert.match(run("sha256sum", ["--check", "SHA256SUMS"], { cwd: ws.path("out") }), /personal-mcp: OK/);
});

Deno.test("start-up imports no built-in that is slow to load", () => {
  const quick = ["buffer", "events", "os", "path", "sqlite", "timers/promises", "url", "util"];
  const files = readdirSync(DIST).filter((name) => /^main(\.js|-start-)/.test(name));
  const code = files.map((name) => Deno.readTextFileSync(join(DIST, name))).join("");
  const imported = [...code.matchAll(/from"node:([\w/]+)"/g)].map(([, name]) => name);
  assert.ok(imported.includes("sqlite"));
  assert.deepEqual(imported.filter((name) => !quick.includes(name)), []);
});

Deno.test("the bundle's ready-made tool list is the one that the source computes", async () => {
  await using ws = new Workspace();
  for (const groups of ["default", "default,ssh,tasks,portal"]) {
    await using bundle = await connectTo(ws, [...bundleIn(DIST), "--tools", groups]);
    const source = await ws.connect({ args: ["--tools", groups] });
    assert.deepEqual(await bundle.tools(), await source.tools());
  }
});
