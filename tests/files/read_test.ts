import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { sha256 } from "../../src/base/digest.ts";
import { posixTest, run } from "../support/programs.ts";
import { KEY_LINES, PRIVATE_KEY, TOKEN } from "../support/secrets.ts";
import { Workspace } from "../support/workspace.ts";

const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);
const withoutNote = (text) => text.replace(/\n\[[^\n]*\]$/, "");

Deno.test("reading files", async (t) => {
  await using ws = new Workspace({ files: { "five.txt": "1\n2\n3\n4\n5\n" } });
  const agent = await ws.connect();
  const read = (name, args = {}) => agent.ok("fs_read", { path: ws.path(name), ...args });

  await t.step("lines are chosen by offset and limit, head or tail", async () => {
    assert.equal(await read("five.txt"), "1\n2\n3\n4\n5\n");
    assert.equal(await read("five.txt", { offset: 2, limit: 2 }), "2\n3\n");
    assert.equal(await read("five.txt", { head: 1 }), "1\n");
    assert.equal(await read("five.txt", { tail: 2 }), "4\n5\n");
    assert.equal(await read("five.txt", { tail: 99 }), "1\n2\n3\n4\n5\n");
    assert.match(await read("five.txt", { offset: 99 }), /the file ends earlier/);
    await agent.fails("fs_read", { path: ws.path("five.txt"), head: 1, tail: 1 }, /only one of/);
  });

  await t.step("a byte order mark decides the encoding and is not shown", async () => {
    const wide = Buffer.from("\ufeffĊé\nb\n", "utf16le");
    for (const bytes of [Buffer.from("\ufeffĊé\nb\n"), wide, Buffer.from(wide).swap16()]) {
      ws.write("marked.txt", bytes);
      assert.equal(await read("marked.txt"), "Ċé\nb\n");
      assert.equal(await read("marked.txt", { tail: 1 }), "b\n");
    }
  });

  await t.step("bytes that do not decode name the cause", async () => {
    const path = ws.write("old.txt", Buffer.from("café", "latin1"));
    await agent.fails("fs_read", { path }, /not valid utf-8.*encoding="latin-1"/);
    for (const encoding of ["latin-1", "cp1252", "ISO-8859-1"]) {
      assert.equal(await read("old.txt", { encoding }), "café");
    }
    await agent.fails("fs_read", { path, encoding: "klingon" }, /Unknown encoding/);
    ws.write("pixel.png", PNG);
    assert.ok(
      (await read("pixel.png")).startsWith(
        `[Binary file, ${PNG.length} bytes, SHA256: ${sha256(PNG).slice(0, 16)}]`,
      ),
    );
  });

  await t.step("following the notes returns a large file whole, long lines included", async () => {
    const content = `${"línea\n".repeat(30_000)}${"é€😀".repeat(25_000)}\nend`;
    ws.write("large.txt", Buffer.from(`\ufeff${"日本語の行\n".repeat(20_000)}`, "utf16le"));
    assert.doesNotMatch(await read("large.txt"), /output_more/);
    ws.write("large.txt", content);
    let [text, args] = ["", {}];
    while (args) {
      const page = await read("large.txt", args);
      assert.ok(Buffer.byteLength(page) <= 38_000);
      const next = /Continue with (\w+)=(\d+)\.\]$/.exec(page);
      text += next ? withoutNote(page) : page;
      args = next && { [next[1]]: Number(next[2]) };
    }
    assert.equal(text, content);
  });

  await t.step("one 30 MB line gives its start or its end", async () => {
    const path = ws.write("line.txt", `start${"x".repeat(30e6)}end`);
    assert.match(await read("line.txt"), /^startx+\n\[Cut inside a long line/);
    assert.match(await read("line.txt", { tail: 1 }), /^x+end\n\[Only the end/);
    await agent.fails("fs_read", { path, max_size_mb: 1 }, /more than max_size_mb/);
  });

  await t.step("no slice of a file reveals part of a secret", async () => {
    const path = ws.write("notes.txt", `token ${TOKEN}\n${PRIVATE_KEY}\n`);
    assert.match(await read("notes.txt"), /token \[REDACTED:github_token:\w+\][^]*--- Security Scan ---/);
    for (
      const args of [{}, { offset: 9, limit: 2 }, { tail: 3 }, { head: 4 }, { byte_offset: 12 }, {
        byte_offset: 300,
      }]
    ) {
      const text = await read("notes.txt", args);
      for (const secret of [TOKEN, ...KEY_LINES]) {
        assert.ok(!text.includes(secret.slice(-12)), JSON.stringify(args));
      }
    }
    ws.write("notes.txt", `${TOKEN}\n\n`);
    await agent.fails("fs_read", { path, encoding: "utf-16" }, /is not utf-16/);
  });

  await t.step("a name that only looks the same is found, and the result says so", async () => {
    ws.write("Shot 9.41\u202fAM.txt", "picture");
    ws.write("シ\u3099/a.txt", "kana");
    assert.match(await read("Shot 9.41 AM.txt"), /^picture\n\[.*look-alike/);
    assert.match(await read("ジ/a.txt"), /^kana/);
  });

  await t.step("~, file URLs and paths relative to the one root work", async () => {
    const url = new URL(`file:///${ws.path("five.txt").replace(/^\//, "")}`).href;
    for (const path of ["~/project/five.txt", url, "five.txt"]) {
      assert.equal(await agent.ok("fs_read", { path, head: 1 }), "1\n");
    }
  });

  await t.step("fs_read_multi goes on past a file that fails", async () => {
    ws.write(".env", "SECRET=1");
    const text = await agent.ok("fs_read_multi", {
      paths: ["gone.txt", ".env", "five.txt"].map((name) => ws.path(name)),
    });
    assert.match(
      text,
      /gone.txt ---\nError: .*does not exist[^]*\.env ---\nError: Access denied[^]*five.txt ---\n1\n2/,
    );
    await agent.ok("fs_read_multi", { paths: Array(101).fill("five.txt") });
    await agent.fails("fs_read_multi", { paths: Array(10_001).fill("five.txt") }, /at most 10,000/);
  });

  await t.step("fs_read_media returns real media, typed by content", async () => {
    const { content } = await agent.call("fs_read_media", { path: ws.write("photo.jpg", PNG) });
    assert.deepEqual(content[0], { type: "image", mimeType: "image/png", data: PNG.toString("base64") });
    const sound = await agent.call("fs_read_media", { path: ws.write("a.wav", "RIFF\0\0\0\0WAVEfmt ") });
    assert.deepEqual([sound.content[0].type, sound.content[0].mimeType], ["audio", "audio/wav"]);
    await agent.fails("fs_read_media", { path: ws.write("text.png", "hello") }, /not an image or a sound/);
    await agent.fails("fs_read_media", {
      path: ws.write("leak.png", Buffer.concat([PNG, Buffer.from(` ${TOKEN}`)])),
    }, /holds a secret/);
    await agent.fails(
      "fs_read_media",
      { path: ws.write("long.wav", "RIFF\0\0\0\0WAVE".padEnd(6e6 + 1)) },
      /most sound/,
    );
  });

  await t.step("fs_info gives the hash", async () => {
    assert.match(
      await agent.ok("fs_info", { path: ws.path("five.txt") }),
      new RegExp(`type: file\nsize: 10\n[^]*sha256: ${sha256("1\n2\n3\n4\n5\n")}`),
    );
  });
});

posixTest("odd files get a clear answer, and the next call works", async () => {
  await using ws = new Workspace({
    files: { "ok.txt": "ok", "../outside.txt": "private", "real": "SECRET=1" },
  });
  ws.configure({ security: { paths_allow: [ws.root, "/dev/zero", ws.path("../missing")] } });
  run("mkfifo", [ws.path("pipe")]);
  Deno.symlinkSync("loop", ws.path("loop"));
  Deno.symlinkSync("../outside.txt", ws.path("out"));
  Deno.symlinkSync("real", ws.path(".env"));
  const agent = await ws.connect({ approve: "once" });
  const cases = [["pipe", /FIFO/], ["loop", /loop/], ["out", /outside the allowed/], [".env", /paths_deny/], [
    ".",
    /directory/,
  ], ["../missing/a", /does not exist/]];
  for (const [name, reason] of cases) await agent.fails("fs_read", { path: ws.path(name) }, reason);
  await agent.fails("fs_read", { path: "/dev/zero" }, /device/);
  await agent.fails("fs_write", { path: ws.path("pipe"), content: "x" }, /FIFO/);
  assert.match(await agent.ok("fs_list_allowed"), /missing \(does not exist\)/);
  assert.equal(await agent.ok("fs_read", { path: ws.path("ok.txt") }), "ok");
  assert.equal(agent.prompts.length, 0);
});

posixTest("head and tail of a 10 GB log do not read what lies between", async () => {
  await using ws = new Workspace();
  const path = ws.write("huge.log", "first\nsecond\n");
  Deno.truncateSync(path, 10 * 2 ** 30);
  Deno.writeTextFileSync(path, "\nlast but one\nlast\n", { append: true });
  const agent = await ws.connect();
  assert.equal(await agent.ok("fs_read", { path, head: 2 }), "first\nsecond\n");
  assert.equal(await agent.ok("fs_read", { path, tail: 2 }), "last but one\nlast\n");
});
