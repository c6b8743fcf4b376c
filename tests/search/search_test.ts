import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { generateKeyPairSync } from "node:crypto";
import { withFile } from "../../src/platform/open_file.ts";
import { PathPolicy } from "../../src/policy/paths.ts";
import { Redactor } from "../../src/policy/redactor.ts";
import { scan } from "../../src/search/contents/scan.ts";
import { posixTest, run } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { contextFor, RULES } from "./support.ts";

const rows = (text: string) =>
  text.split("\n").filter((line) => line && !/^(\[|No matches|--- Sec|Redacted)/.test(line));

async function searcher(ws) {
  const agent = await ws.connect();
  const text = (pattern, args = {}) => agent.ok("fs_search", { path: ws.root, pattern, ...args });
  return { agent, text, search: async (pattern, args = {}) => rows(await text(pattern, args)) };
}

Deno.test("fs_search", async (t) => {
  await using ws = new Workspace({
    files: {
      "a.txt": "one\nTwo\nthree\nfour\nfive\nsix\nseven two\ntwo\n",
      "a/b.md": "f(x) {two}\n",
      "saved/crlf.txt": "word\r\nother\r\n",
      "saved/bom.txt": "\ufeffword\n",
      "saved/utf16.txt": Buffer.from("\ufeffword\r\n", "utf16le"),
      "saved/latin.txt": Buffer.from("word\ncafé\n", "latin1"),
      "saved/image.bin": Buffer.from("word\n\0\xff", "latin1"),
      "long/huge.txt": "needle".repeat(5_000_000),
      "long/line.txt": `${"x".repeat(3_000_000)} needle ${"y".repeat(3_000_000)}`,
      "slow/a.txt": `${"a".repeat(60)}!\n`,
    },
  });
  const { agent, text, search } = await searcher(ws);
  const a = { path: ws.path("a.txt") };

  await t.step("results come in path order, up to max_results", async () => {
    assert.deepEqual(await search("two"), [
      "a/b.md:1: f(x) {two}",
      "a.txt:2: Two",
      "a.txt:7: seven two",
      "a.txt:8: two",
    ]);
    assert.match(await text("two", { max_results: 3 }), /seven two\n+\[showing the first 3; there are more/);
    assert.doesNotMatch(await text("two", { max_results: 4 }), /there are more/);
  });

  await t.step("context merges, and marks gaps", async () => {
    assert.deepEqual(await search("two", { ...a, context: 1 }), [
      "a.txt-1- one",
      "a.txt:2: Two",
      "a.txt-3- three",
      "--",
      "a.txt-6- six",
      "a.txt:7: seven two",
      "a.txt:8: two",
    ]);
  });

  await t.step("options", async () => {
    assert.deepEqual(await search("Two", { case_sensitive: true }), ["a.txt:2: Two"]);
    assert.deepEqual(await search("f(x)", { literal: true }), ["a/b.md:1: f(x) {two}"]);
    assert.deepEqual(await search("two", { output: "files" }), ["a/b.md", "a.txt"]);
    assert.deepEqual(await search("two", { output: "count", max_results: 1 }), [
      "a/b.md: 1",
      "Total: 4 matching lines in 2 files",
    ]);
    for (
      const only of [{ extensions: ["MD"] }, { include_patterns: ["a/*"] }, { exclude_patterns: ["*.txt"] }, {
        exclude_patterns: [a.path],
      }]
    ) {
      assert.deepEqual(await search("two", { ...only, output: "files" }), ["a/b.md"]);
    }
  });

  await t.step("filters as agents write them", async () => {
    ws.write("app/[id]/page.tsx", "route\x1b");
    ws.write("app/page.d.ts", "route");
    const found = ["app/[id]/page.tsx:1: route\\u{1b}"];
    for (
      const include_patterns of [["app/[id]/page.tsx"], ["[id]/"], ["app", "!*.d.ts"], ["!*.ts"], [
        "*.c,*.tsx",
      ], [ws.path("app", "*.tsx")]]
    ) {
      assert.deepEqual(await search("route", { include_patterns }), found, String(include_patterns));
    }
    assert.deepEqual(await search("route", { extensions: ["c, tsx"] }), found);
    assert.match(
      await text("route", { extensions: ["c"] }),
      /files that extensions or include_patterns leave out/,
    );
    await agent.fails("fs_list", { path: ws.root, pattern: "**/*.ts" }, /Set recursive/);
    await agent.fails("fs_search", { ...a, pattern: "\\<two\\>" }, /not a valid regular expression/);
  });

  await t.step("the spellings of Python and grep mean the same here", async () => {
    for (
      const pattern of [
        "\\Athree\\Z",
        "(?i)THREE",
        "thr(?P<v>e)(?P=v)",
        "^[[:alpha:]]hree",
        "thre\\-?e",
        "\\p{L}hree",
      ]
    ) {
      assert.deepEqual(await search(pattern, { ...a, case_sensitive: true }), ["a.txt:3: three"], pattern);
    }
    assert.deepEqual(await search("\\) {two"), ["a/b.md:1: f(x) {two}"]);
    await agent.fails("fs_search", { ...a, pattern: "f(x" }, /not a valid regular expression.*literal/);
    await agent.fails("fs_search", { ...a, pattern: "\\htwo" }, /not a valid regular expression/);
    await agent.fails("fs_search", { ...a, pattern: "(".repeat(2000) + ")".repeat(2000) }, /too many groups/);
    await agent.fails("fs_search", { ...a, pattern: "one\\ntwo" }, /one at a time/);
  });

  await t.step("a file matches however it was saved, or is named", async () => {
    const saved = { path: ws.path("saved") };
    const found = await text("^word$", saved);
    assert.deepEqual(rows(found), [
      "bom.txt:1: word",
      "crlf.txt:1: word",
      "latin.txt:1: word",
      "utf16.txt:1: word",
    ]);
    assert.match(found, /skipped 1 binary file: image\.bin/);
    assert.match(found, /did not decode \(set encoding.* in 1 file: latin\.txt/);
    assert.deepEqual(await search("CAFÉ", { ...saved, encoding: "latin-1" }), ["latin.txt:2: café"]);
  });

  await t.step("accents match however they are stored, and lines are shown as stored", async () => {
    const [nfc, nfd] = ["NFC", "NFD"].map((form) => "un café 한글".normalize(form));
    ws.write("accents/c.txt", nfc);
    ws.write("accents/d.txt", nfd);
    const path = ws.path("accents");
    for (
      const pattern of ["CAFÉ", "cafe\u0301", "caf[éè] ..$", "\\bcaf\\u00e9\\b", "한글".normalize("NFD")]
    ) {
      assert.deepEqual(await search(pattern, { path }), [`c.txt:1: ${nfc}`, `d.txt:1: ${nfd}`], pattern);
    }
    assert.deepEqual(await search("cafe", { path }), []);
    assert.deepEqual(await search("e\\u0301", { path }), [`d.txt:1: ${nfd}`]);
  });

  await t.step("a search and a read number lines alike, also with CR ends or stray NULs", async () => {
    for (const end of ["\r", "\r\n", "\r\r\n", "\n"]) {
      for (const encoding of ["utf8", "utf16le"]) {
        const lines = ["\ufeffservice started", "\0\0\0after the crash", "", "word", "last"];
        const path = ws.write("ends.log", Buffer.from(lines.join(end), encoding));
        assert.match(await text("^word\\s?$", { path }), /^ends\.log:4: word/);
        assert.equal(await agent.ok("fs_read", { path, offset: 4, limit: 1 }), `word${end}`);
        assert.equal(await agent.ok("fs_read", { path, tail: 2 }), `word${end}last`);
        assert.equal(await agent.ok("fs_read", { path, offset: 2, limit: 1 }), lines[1] + end);
      }
    }
    for (const hole of [4096, 3e6]) {
      const path = ws.write("ends.log", `${"\0".repeat(hole)}the first line\nword\n`);
      assert.match(
        await agent.ok("fs_read", { path }),
        /^the first line\nword\n+\[The file starts with [\d,]+ NUL/,
      );
      assert.match(await agent.ok("fs_read", { path, head: 1 }), /^the first line\n+\[/);
      assert.match(await text("^word", { path }), /^ends\.log:2: word/);
    }
    const image = ws.write("ends.log", "\0".repeat(4096) + "\x01\0CD001\0".repeat(9));
    assert.match(await agent.ok("fs_read", { path: image }), /^\[Binary file/);
    const unmarked = ws.write("ends.log", Buffer.from("a word in UTF-16", "utf16le"));
    assert.match(await text("w", { path: unmarked }), /1 binary file/);
    assert.deepEqual(await search("\\?", { path: ws.path("saved/latin.txt") }), []);
  });

  await t.step("a long line is cut around its match, and a huge file is named", async () => {
    const found = await text("needle", { path: ws.path("long") });
    assert.match(found, /^line\.txt:1: …x{79} needle y{153}…\n+\[skipped 1 file over 10 MB: huge\.txt\]$/);
  });

  await t.step("a runaway pattern is stopped, and the next call works", async () => {
    await agent.fails("fs_search", { path: ws.path("slow"), pattern: "(a+)+$" }, /took too long on a\.txt/);
    assert.deepEqual(await search("six"), ["a.txt:6: six"]);
    await agent.fails("fs_search", { path: ws.path("absent"), pattern: "x" }, /does not exist/);
  });
});

Deno.test("a search tells nothing about a secret", async () => {
  const token = `ghp_${"Zq7".repeat(12)}`;
  const key = generateKeyPairSync("rsa", { modulusLength: 1024 }).privateKey.export({
    type: "pkcs8",
    format: "pem",
  });
  const keyLine = key.split("\n")[5];
  await using ws = new Workspace({
    files: {
      "config.txt": `before\ntoken = ${token} # mine\nurl = postgres://me:hunter2x@db/app\n`,
      "key.txt": `${key}after\n`,
      "wide.txt": `${"-".repeat(300)} ${token} ${"-".repeat(60)}mark${"-".repeat(300)}`,
      ".env": "mark",
    },
  });
  const { text, search } = await searcher(ws);
  const guesses = [
    "ghp_Z",
    "Zq7",
    "= g\\w{39}",
    "= (?=ghp)",
    "hunter",
    "me:.{8}@",
    "REDACTED",
    keyLine.slice(0, 20).replaceAll("+", "\\+"),
  ];
  for (const output of ["lines", "files", "count"]) {
    for (const guess of guesses) assert.deepEqual(await search(guess, { output }), [], guess);
  }
  assert.deepEqual(await search("token = \\W #|ghp_Z"), await search("token = \\W #|ghp_A"));
  const shown = await text("mine|after|mark", { context: 12 });
  assert.match(shown, /config\.txt:2: token = \[REDACTED:github_token:\w+\] # mine/);
  for (const part of ["Zq7", "hunter2x", keyLine, ".env:"]) assert.ok(!shown.includes(part), part);
});

Deno.test("a right guess at a secret gets the same notes and errors as a wrong one", async () => {
  const token = `ghp_${"Zq7".repeat(12)}`, slow = "x".repeat(40), tail = "\0\x01a".repeat(500);
  await using ws = new Workspace({
    files: {
      "binary/ascii": `${"text ".repeat(200)}${token} visible\n${tail}`,
      "binary/accents": `${"téxt ".repeat(200)}${token} visible\n${tail}`,
      "slow/composed": `${slow} ${token} a_longer_word\n`,
      "slow/decomposed": `e\u0301\n${slow} a_longer_word\n${token}\n`,
      ".env": `${"text ".repeat(200)}hidden word\n${tail}`,
    },
  });
  Deno.linkSync(ws.path(".env"), ws.path("binary/link"));
  const { text } = await searcher(ws);
  for (const form of ["GUESS", "GUESS|REDACTED", "(x+x+)+GUESS", "(x+x+)+GUESS.*a_longer_word"]) {
    const answer = (guess) => text(form.replace("GUESS", guess));
    for (const right of ["ghp_Zq7Z", "hidden word"]) {
      assert.equal(await answer(right), await answer("ghp_Zq7A"));
    }
  }
  assert.match(await text("visible"), /skipped 2 binary files: binary\/accents, binary\/ascii/);
});

Deno.test("a guess at a secret does not decide where a search stops", async () => {
  // The token's file is the one that fills the first batch.
  const files = {
    a: "found\nfound\n".padEnd(256 * 1024 - 8, "-\n"),
    b: `ghp_${"Zq7".repeat(12)}`,
    c: "\0\0\0",
  };
  await using ws = new Workspace({ files });
  const paths = new PathPolicy({ ...RULES, roots: [ws.root] });
  const context = { ...contextFor(paths), redactor: new Redactor("key") };
  const request = { root: ws.root, options: {}, limit: 1, output: "lines", context: 0, encoding: "utf-8" };
  const answer = (guess) => scan({ ...request, pattern: `found|${guess}` }, context);
  // A slice also stops when its time is up, so the clock stands still.
  const { now } = performance;
  performance.now = () => 0;
  try {
    assert.deepEqual(answer("ghp_Zq7Z"), answer("ghp_Zq7A"));
  } finally {
    performance.now = now;
  }
});

Deno.test("inside a repository, what git ignores is skipped and named", async () => {
  const files = {
    ".gitignore": "dist/\r\n*.log\r\n",
    "dist/a.js": "hit",
    "dist/b.log": "hit",
    "c.log": "hit",
    "src/d.js": "hit",
    "src/e.log": "hit",
  };
  await using ws = new Workspace({ files });
  const { text, search } = await searcher(ws);
  const output = "files";
  assert.equal((await search("hit", { output })).length, 5);
  ws.write(".git/HEAD", "");
  assert.match(
    await text("hit", { output }),
    /^src\/d\.js\n[^]*skipped 3 entries that git ignores.*: c\.log, dist, src\/e\.log/,
  );
  assert.equal((await search("hit", { output, include_ignored: true })).length, 5);
  assert.deepEqual(await search("hit", { output, path: ws.path("src") }), ["d.js"]);
  assert.deepEqual(await search("hit", { output, path: ws.path("dist") }), ["a.js"]);
  ws.write("../.config/git/ignore", "d.js");
  assert.deepEqual(await search("hit", { output }), []);
  ws.write("../.gitconfig", "[include]\r\n\tpath = more.conf\r\n[other]\r\nexcludesfile = /nothing\r\n");
  ws.write("../more.conf", '[Core]\n\texcludesFile = "~/my ignores" # mine\n');
  assert.deepEqual(await search("hit", { output }), []);
  ws.write("../my ignores", "a.js");
  assert.deepEqual(await search("hit", { output }), ["src/d.js"]);
  assert.deepEqual(await search("hit", { output, path: ws.path("dist") }), []);
  ws.write("local-ignores", "d.js");
  ws.write(".git/config", "[core]\n\texcludesFile = local-ignores\n");
  assert.deepEqual(await search("hit", { output }), []);
  assert.deepEqual(await search("hit", { output, path: ws.path("dist") }), ["a.js"]);
  ws.write(".env", "d.js");
  ws.write(".git/config", "[core]\n\texcludesFile = .env\n");
  assert.deepEqual(await search("hit", { output }), ["src/d.js"]);
});

posixTest("pipes and links are named, not opened", async () => {
  await using ws = new Workspace({ files: { "a": "hit", "../outside": "hit" } });
  run("mkfifo", [ws.path("pipe")]);
  Deno.symlinkSync(ws.path("../outside"), ws.path("out"));
  Deno.symlinkSync("loop", ws.path("loop"));
  const { agent, text } = await searcher(ws);
  assert.match(
    await text("hit"),
    /^a:1: hit\n+\[skipped 2 symbolic links, not followed: loop, out\]\n\[skipped 1 pipe/,
  );
  await agent.fails("fs_search", { path: ws.path("pipe"), pattern: "x" }, /pipe, socket or device/);
  await agent.fails("fs_search", { path: ws.path("loop"), pattern: "x" }, /loop/);
});

posixTest("a link swapped in for a listed file or its folder gives nothing away", async () => {
  await using ws = new Workspace({ files: { "../outside/a": "private" } });
  Deno.symlinkSync(ws.path("../outside/a"), ws.path("file"));
  Deno.symlinkSync(ws.path("../outside"), ws.path("folder"));
  for (const name of ["file", "folder/a"]) assert.throws(() => withFile(ws.path(name), String), /replaced/);
});

Deno.test({
  name: "a tree 1,500 deep is searched to the bottom",
  ignore: Deno.build.os !== "linux",
  async fn() {
    await using ws = new Workspace({ files: { ".git/HEAD": "", [`${"d/".repeat(1500)}f.txt`]: "needle" } });
    assert.match(await (await searcher(ws)).text("needle"), /d\/f\.txt:1: needle$/m);
  },
});
