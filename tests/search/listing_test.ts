import assert from "node:assert/strict";
import { join } from "node:path";
import { posixTest, run } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";

const body = (text: string) => text.split("\n").filter((line) => line && !line.startsWith("[skipped"));
const names = (text: string) =>
  body(text).filter((line) => line[0] !== "[").map((line) => line.split(/ {2,}/)[1]);

const FILES = {
  "main.py": "def main():\n    pass\n",
  "notes.txt": "def main is in main.py\n",
  "empty.txt": "",
  ".env": "KEY=1",
  ".aws/credentials": "key",
  ".env.example": "KEY=",
  "docs/a.pdf": "x".repeat(2000),
  "docs/old/a copy.PDF": "x".repeat(2000),
  "docs/old/other.pdf": "x".repeat(1999) + "y",
  "src/test_main.py": "import main\n",
  "src/server.pem": "s".repeat(5000),
  "node_modules/left/index.js": "x".repeat(2000),
  ".git/objects/pack": "p".repeat(300),
};

for (const sdk of ["v1", "v2"]) {
  Deno.test(`the walking tools, through the ${sdk} client`, async (t) => {
    await using ws = new Workspace({ files: FILES });
    Deno.utimeSync(ws.path("docs/old/a copy.PDF"), 1e9, 1e9);
    const agent = await ws.connect({ sdk });
    const path = ws.root;

    await t.step("fs_list filters, recurses and says what it left out", async () => {
      const listed = await agent.ok("fs_list", { path, pattern: "*.py", max_results: 10 });
      assert.match(listed, /^file {2}main\.py {2}21 B {2}\d{4}-\d\d-\d\dT[\d:]{8}Z\n/);
      assert.deepEqual(names(listed), ["main.py"]);
      const all = await agent.ok("fs_list", { path, recursive: true });
      assert.ok(
        names(all).includes("node_modules") && !all.includes("index.js") && !all.includes("server.pem"),
      );
      assert.match(all, /\[skipped 3 denied file\(s\) by paths_deny: \*\*\/\*\.pem×1, \*\*\/\.env\*×1, /);
      assert.match(all, /\[skipped 1 entry by paths_skip: node_modules\]/);
      assert.match(all, /\[skipped 1 place for credentials or personal-mcp's own state\]/);
      const few = await agent.ok("fs_list", { path, max_results: 2 });
      assert.deepEqual(names(few), [".env.example", "docs"]);
      assert.match(few, /showing the first 2; there are more/);
      assert.deepEqual(names(await agent.ok("fs_list", { path: ws.path("node_modules"), recursive: true })), [
        "left",
        "left/index.js",
      ]);
    });

    await t.step("fs_list_with_sizes", async () => {
      assert.deepEqual(body(await agent.ok("fs_list_with_sizes", { path, sort_by: "size" })), [
        "[DIR] docs",
        "[DIR] node_modules",
        "[DIR] src",
        "[FILE] empty.txt  0 B",
        "[FILE] .env.example  4 B",
        "[FILE] main.py  21 B",
        "[FILE] notes.txt  23 B",
        "Total: 4 files, 3 directories, 48 bytes (48 B)",
      ]);
    });

    await t.step("fs_tree drops whole levels to fit", async () => {
      const tree = await agent.ok("fs_tree", {
        path,
        max_depth: 1,
        exclude_patterns: ["*.txt", ".env.example"],
      });
      assert.deepEqual(body(tree).slice(1), [
        "docs/",
        "  a.pdf",
        "  old/",
        "main.py",
        "node_modules/",
        "src/",
        "  test_main.py",
      ]);
      const cut = await agent.ok("fs_tree", { path, max_entries: 8 });
      assert.match(cut, /\nsrc\/\n+\[showing 1 level, to stay within 8 entries/);
    });

    await t.step("fs_search", async () => {
      const found = await agent.ok("fs_search", { path, pattern: "def main", extensions: [".py"] });
      assert.deepEqual(body(found), ["main.py:1: def main():"]);
    });

    await t.step("fs_find by name, path, size and age", async () => {
      const find = async (args) => names(await agent.ok("fs_find", { path, ...args }));
      const at = (...files) => files.map((file) => ws.path(file));
      assert.deepEqual(await find({ pattern: "*test*", recursive: true }), at("src/test_main.py"));
      assert.deepEqual(await find({ pattern: "*.py", recursive: false }), at("main.py"));
      assert.deepEqual(await find({ pattern: "**/*.{py,js}" }), at("main.py", "src/test_main.py"));
      assert.deepEqual(await find({ pattern: "docs/**/a.pdf" }), at("docs/a.pdf"));
      assert.deepEqual(
        await find({ pattern: "*.js", include_ignored: true }),
        at("node_modules/left/index.js"),
      );
      assert.deepEqual(await find({ max_size: 0 }), at("empty.txt"));
      assert.deepEqual(await find({ min_size: 2000, days_old: 1 }), at("docs/a.pdf", "docs/old/other.pdf"));
    });

    await t.step("fs_find_duplicates", async () => {
      assert.match(await agent.ok("fs_find_duplicates", { path }), /^No duplicates/);
      for (
        const args of [{ extensions: ["pdf", "docx"] }, {
          exclude: ["node_modules", ".venv", ".git"],
          min_size: 1024,
        }]
      ) {
        const [heading, group, ...copies] = body(
          await agent.ok("fs_find_duplicates", { path, recursive: true, ...args }),
        );
        assert.equal(heading, "1 duplicate group(s) found. Recoverable space: 2,000 bytes (2.0 KB)");
        assert.match(group, /^\[2 copies, 2,000B each, sha256 [0-9a-f]{12}\.\.\.\]$/);
        assert.deepEqual(copies, [
          `    ORIGINAL (oldest): ${ws.path("docs/old/a copy.PDF")}`,
          `    duplicate: ${ws.path("docs/a.pdf")}`,
        ]);
      }
    });

    await t.step("fs_disk_usage counts bulk without naming its insides", async () => {
      const usage = async (args) => {
        const text = await agent.ok("fs_disk_usage", { path, ...args });
        return [...text.matchAll(/^ *([\d,]+) B .* files? {2}(.*)$/gm)].map((
          [, bytes, folder],
        ) => [folder, bytes]);
      };
      const at = (folder, bytes) => [join(path, folder), bytes];
      const everything = [
        at("docs", "6,000"),
        at("node_modules", "2,000"),
        at(".git", "300"),
        at("", "48"),
        at("src", "12"),
      ];
      assert.deepEqual(await usage({}), everything);
      assert.deepEqual(await usage({ top_n: 5, depth: 2 }), [
        at("docs/old", "4,000"),
        at("docs", "2,000"),
        at("node_modules/left", "2,000"),
        at(".git", "300"),
        at("", "48"),
      ]);
      assert.deepEqual(await usage({ top_n: 5, depth: 1, exclude: ["node_modules", ".venv", ".git"] }), [
        everything[0],
        ...everything.slice(3),
      ]);
      assert.deepEqual(
        await usage({ top_n: 5, min_size: 1024, max_size: 1073741824 }),
        everything.slice(0, 2),
      );
      assert.match(
        await agent.ok("fs_disk_usage", { path, top_n: 1 }),
        /total 8,360 bytes[^]*and 4 more folders, 2,360 bytes/,
      );
    });

    await t.step("bad input is named", async () => {
      for (
        const tool of [
          "fs_list",
          "fs_list_with_sizes",
          "fs_tree",
          "fs_find",
          "fs_find_duplicates",
          "fs_disk_usage",
        ]
      ) {
        await agent.fails(tool, { path: ws.path("absent") }, /does not exist/);
        await agent.fails(tool, { path: ws.path("main.py") }, /is a file, not a folder/);
      }
      await agent.fails("fs_find", { path, min_size: 2, max_size: 1 }, /min_size is above/);
      await agent.fails("fs_find", { path, pattern: "{a,b}".repeat(100) }, /too many alternatives/);
      await agent.fails("fs_list", { path, max_results: 0 }, /max_results/);
    });
  });
}

posixTest("links are shown but never followed, and odd names stay on one line", async () => {
  await using ws = new Workspace({ files: { "a": "same", "two\nlines": "same", "../outside/b": "same" } });
  Deno.symlinkSync(ws.path("../outside"), ws.path("out"));
  Deno.symlinkSync(".", ws.path("loop"));
  Deno.linkSync(ws.path("a"), ws.path("hard"));
  run("mkfifo", [ws.path("pipe")]);
  const agent = await ws.connect();
  const path = ws.root;
  assert.deepEqual(body(await agent.ok("fs_tree", { path })).slice(1), [
    "a",
    "hard",
    "loop@",
    "out@",
    "pipe|",
    "two\\nlines",
  ]);
  assert.match(await agent.ok("fs_disk_usage", { path }), /total 12 bytes/);
  assert.match(await agent.ok("fs_find_duplicates", { path, recursive: true }), /\[2 copies, 4B each/);
  if (Deno.build.os !== "linux") return;
  run("sh", ["-c", `echo same > "$(printf 'caf\\351')"`], { cwd: path });
  assert.match(
    await agent.ok("fs_search", { path, pattern: "same" }),
    /skipped 1 entry with a name that is not valid/,
  );
});

Deno.test("files that differ only after their first block are not duplicates", async () => {
  const start = "s".repeat(600_000);
  await using ws = new Workspace({ files: { a: `${start}1`, b: `${start}2`, c: `${start}2` } });
  const found = await (await ws.connect()).ok("fs_find_duplicates", { path: ws.root });
  assert.deepEqual(body(found).slice(2).map((line) => line.at(-1)), ["b", "c"]);
});

Deno.test("a folder that several workers share is listed whole and in order", async () => {
  const names = Array.from({ length: 900 }, (_, i) => `a rather long name ${i}`);
  const files = Object.fromEntries(names.map((name, i) => [name, "x".repeat(i)]));
  await using ws = new Workspace({ files: { ...files, "sub/a": "", ".env": "A=1" } });
  const agent = await ws.connect();
  const listed = await agent.ok("fs_list_with_sizes", { path: ws.root });
  assert.deepEqual(listed.split("\n").slice(0, 902), [
    ...names.toSorted().map((name) => `[FILE] ${name}  ${files[name].length} B`),
    "[DIR] sub",
    "Total: 900 files, 1 directory, 404,550 bytes (395.1 KB)",
  ]);
  assert.match(listed, /skipped 1 denied/);
});
