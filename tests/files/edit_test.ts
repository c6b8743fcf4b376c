import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { sha256 } from "../../src/base/digest.ts";
import { posixTest } from "../support/programs.ts";
import { OTHER_TOKEN, PRIVATE_KEY, TOKEN } from "../support/secrets.ts";
import { Workspace } from "../support/workspace.ts";

Deno.test("editing and writing", async (t) => {
  await using ws = new Workspace();
  const agent = await ws.connect({ approve: "once" });
  const bytesAfter = async (before, edit) => {
    const path = ws.write("file.txt", before);
    await agent.ok("fs_edit", { path, ...edit });
    return Buffer.from(Deno.readFileSync(path));
  };
  /** A refusal must come before the person is asked, and leave the file alone. */
  const refused = async (before, tool, args, reason) => {
    const [path, asked] = [ws.write("file.txt", before), agent.prompts.length];
    const text = await agent.fails(tool, { path, ...args }, reason);
    assert.deepEqual(Buffer.from(Deno.readFileSync(path)), Buffer.from(before));
    assert.equal(agent.prompts.length, asked);
    return text;
  };

  await t.step("only the matched bytes change", async () => {
    const cases = [
      ["a\r\nb\r\n", "a", "x", "x\r\nb\r\n"],
      ["a\r\nb\r\nc", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc"],
      ["a\nb\r\nc\n", "c", "c\nd", "a\nb\r\nc\nd\n"],
      ["a\nb\n", "a\r\nb", "c\r\nd", "c\nd\n"],
      ["a\r\nb\nc\r\n", "a\nb\nc", "a\nb\nC", "a\r\nb\nC\r\n"],
      ["\ufeffhi", "hi", "ho", "\ufeffho"],
      ["price", "price", "$$5 $& $1", "$$5 $& $1"],
      ["all", "all", "", ""],
      ["cafe\u0301 e\u0301", "café", "tea", "tea e\u0301"],
    ];
    for (const [before, old_str, new_str, after] of cases) {
      assert.equal((await bytesAfter(before, { old_str, new_str })).toString(), after);
    }
    const wide = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
    assert.deepEqual(await bytesAfter(wide("a é"), { old_str: "a", new_str: "b" }), wide("b é"));
    const latin = (text) => Buffer.from(text, "latin1");
    assert.deepEqual(
      await bytesAfter(latin("x=1 é"), { old_str: "1", new_str: "2", encoding: "latin-1" }),
      latin("x=2 é"),
    );
    await refused(latin("x=1 é"), "fs_edit", { old_str: "1", new_str: "2" }, /not valid utf-8/);
    await refused(
      latin("x=1 é"),
      "fs_edit",
      { old_str: "1", new_str: "😀", encoding: "latin-1" },
      /cannot hold/,
    );
  });

  await t.step("an ambiguous match is refused with its lines, unless replace_all", async () => {
    await refused("x=1\ny\nx=1", "fs_edit", { old_str: "x=1", new_str: "z" }, /matches 2 times.*lines 1, 3/);
    await refused("aaa", "fs_edit", { old_str: "aa", new_str: "b" }, /matches 2 times/);
    assert.equal(
      `${await bytesAfter("x=1\ny\nx=1", { old_str: "x=1", new_str: "z", replace_all: true })}`,
      "z\ny\nz",
    );
  });

  await t.step("a long diff is cut short, and history has the rest", async () => {
    const path = ws.write("file.txt", Array.from({ length: 500 }, (_, i) => `old ${i}\n`).join(""));
    const text = await agent.ok("fs_edit", { path, old_str: "old", new_str: "new", replace_all: true });
    assert.match(text, /500 replacements[^]*^-old 0$[^]*\d\n\[the diff goes on: see history_diff\]/m);
    assert.ok(text.length < 4300, `${text.length} characters`);
    assert.match(await agent.ok("history_diff", {}), /^\+new 499$/m);
  });

  await t.step("a miss shows the nearest match and changes nothing", async () => {
    const source = "one\nfunction total(items) {\n\treturn sum(items);\n}\n";
    const edit = { old_str: "function total(item) {\n  return sum(items);", new_str: "x" };
    await refused(source, "fs_edit", edit, /not found[^]*line 2:\nfunction total\(items\) \{\n\treturn/);
    await refused(source, "fs_edit", { old_str: "", new_str: "x" }, /old_str must not be empty/);
    const edits = [{ old_str: "one", new_str: "1" }, { old_str: "zzzz", new_str: "2" }];
    await refused(source, "fs_edit_advanced", { edits }, /not found.*edit 2/);
    await refused("a\0b", "fs_edit", { old_str: "a", new_str: "b" }, /binary/);
    await agent.fails("fs_edit", { path: ws.path("gone"), old_str: "a", new_str: "b" }, /does not exist/);
  });

  await t.step("expected_sha256 turns a lost update into a conflict", async () => {
    await refused("now", "fs_write", { content: "x", expected_sha256: sha256("then") }, /Conflict/);
    await refused(
      "now",
      "fs_write",
      { content: "x", append: true, expected_sha256: sha256("then") },
      /Conflict/,
    );
    await refused(
      "now",
      "fs_edit",
      { old_str: "now", new_str: "x", expected_sha256: sha256("then") },
      /Conflict/,
    );
    assert.equal(
      `${await bytesAfter("now", { old_str: "now", new_str: "x", expected_sha256: sha256("now") })}`,
      "x",
    );
  });

  await t.step("a write makes folders, appends, and keeps a byte order mark", async () => {
    const path = ws.path("new/deep/log.txt");
    assert.match(
      await agent.ok("fs_write", { path, content: "é\n", encoding: "utf-16" }),
      /Written 2 chars \(6 bytes\)/,
    );
    await agent.ok("fs_write", { path, content: "b\n", append: true });
    assert.deepEqual(Buffer.from(Deno.readFileSync(path)), Buffer.from("\ufeffé\nb\n", "utf16le"));
    await agent.ok("fs_write", { path, content: "c" });
    assert.deepEqual(Buffer.from(Deno.readFileSync(path)), Buffer.from("\ufeffc", "utf16le"));
  });

  await t.step("an append follows the file's line endings, and does not mix encodings", async () => {
    const path = ws.write("windows.txt", "a\r\n");
    await agent.ok("fs_write", { path, content: "b\n", append: true });
    assert.equal(ws.read("windows.txt"), "a\r\nb\r\n");
    await refused(
      Buffer.from("é\n", "latin1"),
      "fs_write",
      { content: "é", append: true },
      /not valid utf-8/,
    );
  });

  await t.step(
    "what a read added is never written back, and a cut-off read cannot replace its file",
    async () => {
      const path = ws.write("token.txt", `key = ${TOKEN}\n`);
      await agent.ok("fs_write", {
        path,
        content: (await agent.ok("fs_read", { path })).replace(/\[REDACTED.*?\]/, "env.KEY"),
      });
      assert.equal(ws.read("token.txt"), "key = env.KEY\n");
      const long = "line\n".repeat(40_000);
      await refused(long, "fs_write", {
        content: await agent.ok("fs_read", { path: ws.write("file.txt", long) }),
      }, /only part of/);
    },
  );

  await t.step("the prompt shows the change, also in a long line or dressed as a password", async () => {
    await bytesAfter(`${"word ".repeat(200)}false`, { old_str: "false", new_str: "true" });
    assert.match(agent.prompts.at(-1).message, /^-….*false$[^]*^\+….*true$/m);
    await agent.ok("fs_write", {
      path: ws.path("run.sh"),
      content: `echo a://b:x;touch$IFS.marker;@c ${TOKEN}`,
    });
    assert.match(agent.prompts.at(-1).message, /;touch\$IFS\.marker;@c \[REDACTED/);
  });

  await t.step(
    "a hopeless search is refused, and so is a path that was meant as something else",
    async () => {
      const old_str = `${"a".repeat(20_000)}b${"a".repeat(20_000)}`;
      await refused("a".repeat(4e6), "fs_edit", { old_str, new_str: "" }, /too repetitive/);
      for (const path of ["$HOME/project/a", "~bob/a", `"${ws.path("a")}"`, "new/"]) {
        await agent.fails("fs_write", { path, content: "" }, /not an absolute path|names a folder/);
      }
    },
  );

  await t.step("an env template can be created, and a real env file cannot", async () => {
    await agent.ok("fs_write", { path: ws.path(".env.example"), content: "KEY=" });
    assert.equal(await agent.ok("fs_read", { path: ws.path(".env.example") }), "KEY=");
    await agent.fails("fs_write", { path: ws.path(".env.local"), content: "KEY=" }, /paths_deny/);
    await agent.fails("fs_create_directory", { path: ws.path(".git") }, /paths_deny/);
  });

  await t.step("parallel edits of one file all land, with one prompt each", async () => {
    const numbers = Array.from({ length: 15 }, (_, i) => i);
    const path = ws.write("shared.txt", numbers.map((i) => `<old ${i}>\n`).join(""));
    const asked = agent.prompts.length;
    await Promise.all(
      numbers.map((i) => agent.ok("fs_edit", { path, old_str: `<old ${i}>`, new_str: `<new ${i}>` })),
    );
    assert.equal(ws.read("shared.txt"), numbers.map((i) => `<new ${i}>\n`).join(""));
    assert.equal(agent.prompts.length - asked, numbers.length);
  });

  const secretive =
    `a: ${TOKEN}\nb: ${OTHER_TOKEN}\nurl: postgres://app:hunter2x@db/main\n${PRIVATE_KEY}\nport: 1\n`;

  await t.step("a redacted file survives being written back or edited", async () => {
    const path = ws.write("config.yml", secretive);
    const seen = await agent.ok("fs_read", { path });
    await agent.ok("fs_write", { path, content: seen.replace("port: 1", "port: 2") });
    assert.equal(ws.read("config.yml"), secretive.replace("port: 1", "port: 2"));
    const [a, b] = seen.split("\n");
    const diff = await agent.ok("fs_edit", { path, old_str: `${a}\n${b}`, new_str: `${b}\n${a}` });
    assert.ok(ws.read("config.yml").startsWith(`b: ${OTHER_TOKEN}\na: ${TOKEN}\n`));
    for (const shown of [diff, ...agent.prompts.map(({ message }) => message)]) {
      assert.doesNotMatch(shown, /ghp_|hunter2x/);
    }
    await agent.fails("fs_write", { path: ws.path("copy.yml"), content: a }, /would lose the real value/);
  });

  await t.step("replace_all does not change a password and leave its redacted copy", async () => {
    const file = (plain, inUrl = plain) => `note: ${plain}\nurl: postgres://app:${inUrl}@db/main\n`;
    const all = (old_str) => ({ old_str, new_str: "Fresh9pw", replace_all: true });
    await refused(file("Sum@mer23", "Sum%40mer23"), "fs_edit", all("Sum@mer23"), /also stands inside/);
    await refused(file("Summer23"), "fs_edit", all("mer23"), /also stands inside/);
    const refusal = await refused(file("Summer23"), "fs_edit", all("Summer23"), /also stands inside/);
    const edits = [all("Summer23"), all(/\[REDACTED.*?\]/.exec(refusal)[0])];
    await agent.ok("fs_edit_advanced", { path: ws.path("file.txt"), edits });
    assert.equal(ws.read("file.txt"), file("Fresh9pw"));
    // A refusal here would tell what the hidden password holds.
    assert.equal(`${await bytesAfter(file("mer", "Summer23"), all("mer"))}`, file("Fresh9pw", "Summer23"));
  });

  await t.step("an edit can neither probe a secret nor cut it open", async () => {
    await refused(secretive, "fs_edit", { old_str: "postgres://app:hunter2x@db", new_str: "x" }, /not found/);
    await refused(secretive, "fs_edit", { old_str: TOKEN.slice(0, 8), new_str: "x" }, /not found/);
    await refused(
      secretive,
      "fs_edit",
      { old_str: "github_token", new_str: "x", replace_all: true },
      /not found/,
    );
    await refused(
      secretive,
      "fs_edit",
      { old_str: "postgres://app:", new_str: "" },
      /no longer be recognised/,
    );
    await refused(secretive, "fs_write", { content: "a: [REDACTED]" }, /placeholder was altered/);
  });
});

posixTest("modes and links come through a change", async () => {
  await using ws = new Workspace({ files: { "run.sh": "echo a", "target": "a", "twin": "a" } });
  Deno.chmodSync(ws.path("run.sh"), 0o755);
  Deno.symlinkSync("target", ws.path("link"));
  Deno.linkSync(ws.path("twin"), ws.path("hard"));
  Deno.symlinkSync("../escaped", ws.path("dangling"));
  const agent = await ws.connect({ approve: "once" });

  for (const name of ["run.sh", "link", "hard"]) {
    await agent.ok("fs_edit", { path: ws.path(name), old_str: "a", new_str: "b" });
  }
  assert.equal(Deno.statSync(ws.path("run.sh")).mode & 0o777, 0o755);
  assert.deepEqual([Deno.readLinkSync(ws.path("link")), ws.read("target"), ws.read("twin")], [
    "target",
    "b",
    "b",
  ]);
  await agent.fails("fs_write", { path: ws.path("dangling"), content: "x" }, /outside the allowed/);
  await agent.ok("fs_delete", { path: ws.path("link") });
  assert.deepEqual([ws.exists("link"), ws.read("target")], [false, "b"]);

  Deno.chmodSync(ws.path("target"), 0o444);
  await agent.fails("fs_write", { path: ws.path("target"), content: "c" }, /cannot write .*target/);
  assert.equal(ws.read("target"), "b");
});
