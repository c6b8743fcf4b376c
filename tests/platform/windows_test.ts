/** What only a real Windows, or Wine, can show. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { eventually, run } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";

const windowsTest = (name, fn) => Deno.test({ name, ignore: Deno.build.os !== "windows", fn });
const wide = (text) => new Uint16Array([...text + "\0"].map((character) => character.charCodeAt(0)));

const kernel32 = () =>
  Deno.dlopen("kernel32.dll", {
    GetShortPathNameW: { parameters: ["buffer", "buffer", "u32"], result: "u32" },
    CreateFileW: {
      parameters: ["buffer", "u32", "u32", "pointer", "u32", "u32", "pointer"],
      result: "isize",
    },
    GetFileAttributesW: { parameters: ["buffer"], result: "u32" },
    SetFileAttributesW: { parameters: ["buffer", "u32"], result: "i32" },
    CloseHandle: { parameters: ["isize"], result: "i32" },
  });

function shortName(path) {
  const library = kernel32();
  const buffer = new Uint16Array(1024);
  const length = library.symbols.GetShortPathNameW(wide(path), buffer, buffer.length);
  library.close();
  return String.fromCharCode(...buffer.subarray(0, length));
}

/** Holds a file open as Excel does: others may read it, but not write, rename or delete it. */
function lock(path) {
  const [GENERIC_READ, FILE_SHARE_READ, OPEN_EXISTING] = [0x80000000, 1, 3];
  const library = kernel32();
  const handle = library.symbols.CreateFileW(
    wide(path),
    GENERIC_READ,
    FILE_SHARE_READ,
    null,
    OPEN_EXISTING,
    0,
    null,
  );
  assert.notEqual(handle, -1n);
  return {
    [Symbol.dispose]() {
      library.symbols.CloseHandle(handle);
      library.close();
    },
  };
}

windowsTest("Windows paths", async (t) => {
  await using ws = new Workspace({
    files: { "Notes.txt": "plain", ".env": "hidden", "private-notes/a.txt": "hidden", "book.csv": "a,b" },
    config: { security: { paths_deny: ["**\\.env*", "**\\private-notes\\**"] } },
  });
  const agent = await ws.connect({ approve: "once" });

  await t.step("any case, slash or verbatim prefix reads an allowed file", async () => {
    const path = ws.path("Notes.txt");
    for (
      const spelled of [
        path.toLowerCase(),
        path.toUpperCase(),
        path.replaceAll("\\", "/"),
        `\\\\?\\${path}`,
        shortName(path),
      ]
    ) {
      assert.match(await agent.ok("fs_read", { path: spelled }), /plain/);
    }
  });

  await t.step("no other spelling reads a denied one", async () => {
    const spellings = [
      ".ENV",
      ".env.",
      ".env ",
      ".env::$DATA",
      "PRIVATE-NOTES\\a.txt",
      "private-notes.\\a.txt",
    ];
    for (
      const path of [
        ...spellings.map((name) => ws.path(name)),
        shortName(ws.path(".env")),
        shortName(ws.path("private-notes", "a.txt")),
      ]
    ) {
      await agent.fails("fs_read", { path }, /paths_deny|dot or space|data stream/);
    }
  });

  await t.step("a short name does not open a denied folder to new files", async () => {
    const path = `${shortName(ws.path("private-notes"))}\\new.txt`;
    await agent.fails("fs_write", { path, content: "x" }, /paths_deny/);
    await agent.fails("fs_write", { path: ws.path("nul.txt"), content: "x" }, /device name/);
  });

  await t.step(
    "a rewritten file keeps its marks, and a plain one is still replaced in one step",
    async () => {
      const SYSTEM = 4;
      const [marked, plain] = [ws.write("marked.txt", "old"), ws.write("plain.txt", "old")];
      const library = kernel32();
      library.symbols.SetFileAttributesW(wide(marked), SYSTEM);
      const before = Deno.statSync(plain).ino;
      for (const path of [marked, plain]) await agent.ok("fs_write", { path, content: "new" });
      const marks = library.symbols.GetFileAttributesW(wide(marked));
      library.close();
      assert.deepEqual([ws.read("marked.txt"), marks & SYSTEM], ["new", SYSTEM]);
      assert.notEqual(Deno.statSync(plain).ino, before);
    },
  );

  await t.step({
    name: "a rewritten file keeps its ACL and its streams",
    // Wine has neither.
    ignore: Deno.env.has("WINEPREFIX"),
    async fn() {
      const [guarded, downloaded] = [ws.write("guarded.txt", "old"), ws.write("downloaded.txt", "old")];
      run("icacls", [guarded, "/deny", "*S-1-5-32-546:R"]);
      Deno.writeTextFileSync(`${downloaded}:origin`, "web");
      const acl = run("icacls", [guarded]);
      for (const path of [guarded, downloaded]) await agent.ok("fs_write", { path, content: "new" });
      assert.deepEqual([run("icacls", [guarded]), Deno.readTextFileSync(`${downloaded}:origin`)], [
        acl,
        "web",
      ]);
    },
  });

  await t.step("a locked file is reported, kept whole, and writable once it is free", async () => {
    const write = { path: ws.path("book.csv"), content: "c,d" };
    const names = () => [...Deno.readDirSync(ws.root)].map(({ name }) => name).sort();
    const before = names();
    {
      using _held = lock(write.path);
      await agent.fails("fs_write", write, /another program/);
      await agent.fails("fs_delete", { path: write.path }, /another program/);
    }
    assert.deepEqual([ws.read("book.csv"), names()], ["a,b", before]);
    await agent.ok("fs_write", write);
    assert.equal(ws.read("book.csv"), "c,d");
  });
});

windowsTest("Windows commands", async (t) => {
  await using ws = new Workspace({
    files: {
      "../tools/show.cmd": "@echo [%1] [%2]\r\n",
      "leave.js": `
        new Deno.Command(Deno.execPath(), { args: ["run", "-A", "hold.js", Deno.args[0], "last"], detached: true }).spawn();
        setInterval(() => Deno.stat("ready").then(() => Deno.exit(), () => {}), 50);`,
      "hold.js": `
        const [file, last] = Deno.args;
        if (!last) new Deno.Command(Deno.execPath(), { args: ["run", "-A", "hold.js", file, "last"], detached: true }).spawn();
        else Deno.openSync(file, { create: true, write: true }).lockSync(true), Deno.writeTextFileSync("ready", "");
        setInterval(() => {}, 1000);`,
    },
    config: {
      shell: { default_shell: "cmd" },
      security: { commands: { allow_prefix: ["show", "deno", "echo", "exit", "set"] } },
    },
  });
  const PATH = [ws.path("../tools"), Deno.execPath().replace(/\\[^\\]+$/, ""), Deno.env.get("PATH")].join(
    ";",
  );
  // Claude Desktop starts servers with this PATHEXT.
  const agent = await ws.connect({ approve: "once", env: { PATH, PATHEXT: ".CPL" } });
  const exec = (command) => agent.ok("sh_exec", { command, working_dir: ws.root });

  await t.step(
    "a .cmd file is found by its bare name, and gets its arguments as they were quoted",
    async () => {
      assert.match(await exec('show "a & b" c'), /\["a & b"\] \[c\]/);
    },
  );

  await t.step("output is not mangled by the console's code page", async () => {
    assert.match(await exec("echo año ü 日本"), /año ü 日本/);
  });

  await t.step("the exit code and cmd's special characters come through", async () => {
    assert.match(await exec('echo wow! "a|b" ^^ %SystemDrive%'), /wow! "a\|b" \^ C:/);
    await agent.fails("sh_exec", { command: "exit 3" }, /Exit code: 3/);
  });

  await t.step({
    name: "a terminal session keeps its folder and variables",
    // Wine starts the program, but gives it no console.
    ignore: Deno.env.has("WINEPREFIX"),
    async fn() {
      const { session_id } = await agent.json("sh_session_start", { working_dir: ws.root });
      const send = (command) => agent.ok("sh_session_send", { session_id, command });
      Deno.mkdirSync(ws.path("año"));
      await send("cd año");
      await send("set KEPT=süß");
      assert.match(await send("echo %KEPT% %CD%"), /süß .*project\\año/);
      await agent.ok("sh_session_close", { session_id });
    },
  });

  await t.step("stopping a command ends its grandchildren", async () => {
    const { spawn_id } = await agent.json("sh_spawn", {
      command: "deno run -A hold.js held",
      working_dir: ws.root,
    });
    await eventually(() => existsSync(ws.path("ready")));
    using held = Deno.openSync(ws.path("held"), { write: true });
    assert.equal(held.tryLockSync(true), false);
    await agent.ok("sh_spawn_kill", { spawn_id });
    await eventually(() => held.tryLockSync(true));
  });

  await t.step("what a command leaves running is ended", async () => {
    Deno.removeSync(ws.path("ready"));
    await exec("deno run -A leave.js left");
    using held = Deno.openSync(ws.path("left"), { write: true });
    await eventually(() => held.tryLockSync(true));
  });

  await t.step("a background process ends whole with the server", async () => {
    Deno.removeSync(ws.path("ready"));
    await agent.ok("sh_spawn", { command: "deno run -A hold.js served", working_dir: ws.root });
    await eventually(() => existsSync(ws.path("ready")));
    using held = Deno.openSync(ws.path("served"), { write: true });
    assert.equal(held.tryLockSync(true), false);
    await agent.close();
    await eventually(() => held.tryLockSync(true));
  });
});

Deno.test({
  name: "a root on a network share",
  // Wine resolves a share to a drive letter.
  ignore: Deno.build.os !== "windows" || Deno.env.has("WINEPREFIX"),
  async fn() {
    await using ws = new Workspace({ files: { "d/a.txt": "shared", "../beside.txt": "" } });
    const share = ws.root.replace(/^(\w):/, "\\\\localhost\\$1$$");
    ws.configure({ security: { paths_allow: [share] } });
    const agent = await ws.connect();
    assert.match(await agent.ok("fs_read", { path: `${share}\\d\\a.txt` }), /shared/);
    assert.match(await agent.ok("fs_list", { path: `${share}\\d` }), /a\.txt/);
    await agent.fails("fs_read", { path: `${share}\\..\\beside.txt` }, /outside the allowed folders/);
  },
});
