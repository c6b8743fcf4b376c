import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Validator } from "@cfworker/json-schema";
import { parse } from "jsonc-parser";
import { editConfig } from "../../src/config/edit.ts";
import { configSchema } from "../../src/config/schema.ts";
import { VERSION } from "../../src/platform/self.ts";
import { eventually } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";

const textOf = (ws) => Deno.readTextFileSync(ws.configFile);
const configOf = (ws) => parse(textOf(ws));

function folder(ws, ...names) {
  Deno.mkdirSync(join(ws.home, ...names), { recursive: true });
  return join(ws.home, names[0]);
}

Deno.test("init proposes project folders and the current repository, and overwrites nothing", async () => {
  await using ws = new Workspace();
  Deno.removeSync(ws.state, { recursive: true });
  const expected = [folder(ws, "Projects"), folder(ws, "thesis", ".git")];

  const unasked = await ws.cli(["init"]);
  assert.equal(unasked.code, 1);
  assert.match(unasked.stderr, /--yes to allow .*Projects/);
  assert.ok(!existsSync(ws.configFile));

  assert.equal((await ws.cli(["init", "--yes"], { cwd: expected[1] })).code, 0);
  assert.deepEqual(configOf(ws).security.paths_allow, expected);
  const schema = new Validator(JSON.parse(Deno.readTextFileSync(join(ws.state, configOf(ws).$schema))), "7");
  assert.ok(schema.validate(configOf(ws)).valid);
  assert.ok(!schema.validate({ security: { paths_allow: "one" } }).valid);

  assert.match((await ws.cli(["init", ws.root])).stderr, /exists already/);
  assert.deepEqual(configOf(ws).security.paths_allow, expected);
});

Deno.test("init never proposes the home, even one that is a repository", async () => {
  await using ws = new Workspace();
  Deno.removeSync(ws.configFile);
  folder(ws, ".git");
  assert.match((await ws.cli(["init", "--yes"], { cwd: ws.home })).stderr, /No folder was chosen/);
});

Deno.test("config changes roots, commands and keys", async (t) => {
  await using ws = new Workspace();
  Deno.writeTextFileSync(ws.configFile, '{\n  // mine\n  "Security": { "paths_allow": ["~/project"] }\n}\n');
  const notes = folder(ws, "notes");
  const config = (...args) => ws.cli(["config", ...args], { cwd: ws.home });

  await t.step("a root is known by any spelling", async () => {
    await config("add", "root", "notes", ws.root);
    assert.deepEqual(configOf(ws), { Security: { paths_allow: ["~/project", notes] } });
    await config("remove", "root", "project");
    assert.deepEqual(configOf(ws), { Security: { paths_allow: [notes] } });
  });

  await t.step("a list starts from its default", async () => {
    await config("add", "command", "my tool");
    const defaults = configSchema.parse({}).security.commands.allow_prefix;
    assert.deepEqual(configOf(ws).Security.commands.allow_prefix, [...defaults, "my tool"]);
  });

  await t.step("a value gets its key's type", async () => {
    await config("set", "ssh.enabled", "true");
    assert.deepEqual(configOf(ws).ssh, { enabled: true });
    await config("unset", "ssh.enabled");
    assert.equal((await config("show", "ssh.enabled")).stdout, "false\n");
  });

  await t.step("a mistake changes nothing", async () => {
    const before = textOf(ws);
    assert.match(before, /\/\/ mine/);
    const mistakes = [
      [["add", "root", "nowhere"], /nowhere is not a folder/],
      [["add", "root", ""], /empty name is not a folder/],
      [["remove", "command", "my tool", "absent"], /absent is not in/],
      [["set", "ssh.enable", "true"], /not a key.*enabled/],
      [["set", "ssh.enabled", "maybe"], /Nothing was saved: ssh.enabled must be true or false/],
      [["set", "security.paths_allow", '["relative"]'], /relative path/],
    ];
    await Promise.all(mistakes.map(async ([args, message]) => {
      const { code, stderr } = await config(...args);
      assert.match(stderr, message);
      assert.equal(code, 1);
    }));
    assert.equal(textOf(ws), before);
  });
});

Deno.test("removing the only listed folder does not open the usual ones", async () => {
  await using ws = new Workspace();
  folder(ws, "Projects");
  Deno.writeTextFileSync(ws.configFile, JSON.stringify({ security: { paths_readonly: [ws.root] } }));
  assert.match(
    (await ws.cli(["config", "remove", "readonly-root", ws.root])).stdout,
    /Allowed folders: none/,
  );
});

Deno.test("a running server follows the config, and keeps its settings while the file is unusable", async () => {
  await using ws = new Workspace({
    files: { "a.txt": "first", "../Projects/b.txt": "usual", "../more/c.txt": "third" },
  });
  const agent = await ws.connect();
  const reads = async (name) => !(await agent.call("fs_read", { path: ws.path(name) })).isError;
  const visible = () => Promise.all(["a.txt", "../Projects/b.txt", "../more/c.txt"].map(reads));
  const complaints = () => {
    const log = join(ws.state, "data", "server.log");
    return existsSync(log) ? Deno.readTextFileSync(log).split("stay in force").length - 1 : 0;
  };
  assert.deepEqual(await visible(), [true, false, false]);

  editConfig(ws.configFile, { set: ["security", "paths_allow"], value: [ws.path("../more")] }, {
    set: ["shell", "enabled"],
    value: false,
  });
  await eventually(() => reads("../more/c.txt"));
  assert.ok(!(await agent.tools()).some(({ name }) => name === "sh_exec"));

  for (const text of ['{"security": {', "", undefined]) {
    const before = complaints();
    if (text === undefined) Deno.removeSync(ws.configFile);
    else Deno.writeTextFileSync(ws.configFile, text);
    await eventually(() => complaints() > before);
    assert.deepEqual(await visible(), [false, false, true]);
  }

  ws.configure({});
  await eventually(() => reads("a.txt"));
});

Deno.test("every subcommand has --help and --version, and a wrong option exits with 2", async () => {
  await using ws = new Workspace();
  const { stdout } = await ws.cli(["--help"]);
  const commands = [...stdout.split("Commands:")[1].matchAll(/^ {2}(\w+).*? {2,}\S/gm)].map(([, name]) =>
    name
  );
  assert.ok(
    ["init", "install", "uninstall", "config", "doctor", "permissions"].every((name) =>
      commands.includes(name)
    ),
  );
  for (const command of commands.filter((name) => name !== "help")) {
    const [help, version] = await Promise.all([ws.cli([command, "--help"]), ws.cli([command, "--version"])]);
    assert.match(help.stdout, new RegExp(`^Usage: personal-mcp ${command}`));
    assert.deepEqual([help.code, version.code, version.stdout], [0, 0, `${VERSION}\n`]);
  }
  assert.equal((await ws.cli(["doctor", "--nope"])).code, 2);
});

Deno.test("config can remove the entry or the key that keeps it from loading", async () => {
  await using ws = new Workspace();
  for (
    const [broken, args] of [
      [{ paths_allow: [ws.root, "%NOPE%/x"] }, ["remove", "root", "%NOPE%/x"]],
      [{ paths_allow: [ws.root], paths_alow: [] }, ["unset", "security.paths_alow"]],
    ]
  ) {
    Deno.writeTextFileSync(ws.configFile, JSON.stringify({ security: broken }));
    assert.equal((await ws.cli(["config", ...args])).code, 0);
    assert.deepEqual(configOf(ws), { security: { paths_allow: [ws.root] } });
  }
});

Deno.test("config refuses a folder that it would misread, and warns of the whole home", async () => {
  await using ws = new Workspace();
  for (const name of ["a$HOME b", "x%y%z"]) {
    assert.match((await ws.cli(["config", "add", "root", folder(ws, name)])).stderr, /as a variable/);
  }
  assert.match((await ws.cli(["config", "add", "root", ws.home])).stdout, /whole home folder/);
  const { code, stderr } = await ws.cli(["config", "ad", "root", "x"]);
  assert.match(stderr, /unknown command 'ad'/);
  assert.equal(code, 2);
});

Deno.test("a denied path hides the place that was typed, brackets and dots included", async () => {
  const hidden = ["app/[id]/a.txt", "Taxes [2025]/a.txt", "up/a.txt", "here/a.log"];
  await using ws = new Workspace({
    files: Object.fromEntries([...hidden, "open.log"].map((name) => [name, "text"])),
  });
  const typed = [ws.path("app/[id]"), "Taxes [2025]", "../project/up", "./here/*.log"];
  await ws.cli(["config", "add", "denied-path", ...typed], { cwd: ws.root });
  const agent = await ws.connect();
  for (const name of hidden) await agent.fails("fs_read", { path: ws.path(name) }, /paths_deny/);
  assert.match(await agent.ok("fs_read", { path: ws.path("open.log") }), /text/);
});
