import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { TOKEN } from "../support/secrets.ts";
import { treeOf } from "../support/tree.ts";
import { Workspace } from "../support/workspace.ts";

Deno.test("fs_replace", async (t) => {
  await using ws = new Workspace();
  const agent = await ws.connect({ approve: "once" });
  const folderOf = (name, files) => {
    for (const [file, content] of Object.entries(files)) ws.write(`${name}/${file}`, content);
    return ws.path(name);
  };
  const after = async (before, pattern, replacement, options = {}) => {
    const path = ws.write("one.txt", before);
    await agent.ok("fs_replace", { path, pattern, replacement, ...options });
    return Buffer.from(Deno.readFileSync(path));
  };

  await t.step("a rename takes one approval and one undo, and leaves what a search leaves", async () => {
    const left = [".env", "built/a.py", "node_modules/x/a.py", "notes.md", "old/a.py"];
    const path = folderOf("repo", {
      ".git/HEAD": "",
      ".gitignore": "built\n",
      ...Object.fromEntries(left.map((name) => [name, "chunked"])),
      ...Object.fromEntries(
        Array.from({ length: 60 }, (_, i) => [`src/${i}.py`, "chunked(ichunked, chunked_even)\n"]),
      ),
    });
    const before = treeOf(path);
    const text = await agent.ok("fs_replace", {
      path,
      pattern: "chunked",
      replacement: "batched",
      whole_word: true,
      include_patterns: ["*.py", ".env"],
      exclude_patterns: ["old"],
    });
    assert.match(text, /^Replaced 60 matches in 60 files\n60 in src\n/);
    assert.equal(ws.read("repo/src/7.py"), "batched(ichunked, chunked_even)\n");
    for (const name of left) assert.equal(ws.read(`repo/${name}`), "chunked", name);
    assert.equal(agent.prompts.length, 1);
    assert.match(agent.prompts[0].message, /^\+batched\(ichunked/m);
    await agent.ok("history_undo", {});
    assert.deepEqual(treeOf(path), before);
  });

  await t.step("files that change or appear during the prompt are replaced as they are then", async () => {
    const path = folderOf("busy", { same: "old", changed: "old 1", marked: "old", gone: "old" });
    const asked = agent.prompts.length;
    agent.approve = () => {
      agent.approve = "once";
      folderOf("busy", { changed: "old 2", marked: "\ufeffold", added: "old", gone: "none" });
      return "once";
    };
    await agent.ok("fs_replace", { path, pattern: "old", replacement: "new" });
    assert.equal(agent.prompts.length, asked + 2);
    assert.deepEqual(["same", "changed", "added", "gone"].map((name) => ws.read(`busy/${name}`)), [
      "new",
      "new 2",
      "new",
      "none",
    ]);
    assert.deepEqual(Buffer.from(Deno.readFileSync(ws.path("busy/marked"))), Buffer.from("\ufeffnew"));
  });

  await t.step("patterns", async () => {
    const [regex, whole_word] = [true, true];
    for (
      const [before, pattern, replacement, options, expected] of [
        ["a.b axb A.B", "a.b", "$1 $&", {}, "$1 $& axb A.B"],
        ["Ab aB", "ab", "x", { ignore_case: true }, "x x"],
        ["año ñaño año_ (año)", "año", "x", { whole_word }, "x ñaño año_ (x)"],
        ["f(a) gf(a)", "f(", "h(", { whole_word }, "h(a) gf(a)"],
        ["ab abc", "a|ab", "x", { regex, whole_word }, "x abc"],
        ["k=v", "(?P<key>\\w)=(\\w)", "$2\\1$<key>$10$$${x}$&", { regex }, "vkkk0$${x}k=v"],
        ["a \r\n\r\nb\t\r\n", "\\s+$", "", { regex }, "a\r\n\r\nb\r\n"],
        ["a,b\r\n", "(a),", "$1\\n\\t\\\\n\\\\1\\d", { regex }, "a\r\n\t\\n\\1\\db\r\n"],
        ["a", "a", "\\n", {}, "\\n"],
        ["a\nb\n", "^", "# ", { regex }, "# a\n# b\n"],
        ["a\nb", ".*", "[$&]", { regex }, "[a]\n[b]"],
        ["a\r\nb", "b", "b\nc", {}, "a\r\nb\r\nc"],
        ["a\rb\r", "^a$", "x\ny", { regex }, "x\ry\rb\r"],
        ["a\r\nb\r\n", "a\nb", "c\nd", {}, "c\r\nd\r\n"],
        ["e\u0301 cafe\u0301 café e\u0301", "café", "tea", {}, "e\u0301 tea tea e\u0301"],
      ]
    ) assert.equal(`${await after(before, pattern, replacement, options)}`, expected, pattern);
  });

  await t.step("an exclusion takes the same globs as an inclusion", async () => {
    const names = ["a.ts", "b.tsx", "app/[id]/c.js", "lib/d.js", "e.md", "f.txt", "changed.js"];
    const path = folderOf("globs", Object.fromEntries(names.map((name) => [name, "old"])));
    const exclude_patterns = ["*.{ts,tsx}", "app/[id]", "lib/**/d.js", "*.md, *.txt"];
    await agent.ok("fs_replace", { path, pattern: "old", replacement: "new", exclude_patterns });
    assert.deepEqual(names.filter((name) => ws.read(`globs/${name}`) === "new"), ["changed.js"]);
  });

  await t.step("encodings are kept, and a file that does not decode is reported", async () => {
    for (
      const [mark, name, encoding] of [["\ufeff", "utf16le"], ["\ufeff", "utf8"], ["", "latin1", "latin-1"]]
    ) {
      const saved = (text) => Buffer.from(mark + text, name);
      assert.deepEqual(await after(saved("é a\r\n"), "a", "ü", { encoding }), saved("é ü\r\n"));
    }
    const path = folderOf("mixed", { a: "old", b: Buffer.from("old é", "latin1"), c: "old\0\x01\x02" });
    const text = await agent.ok("fs_replace", { path, pattern: "old", replacement: "new" });
    assert.match(
      text,
      /^Replaced 1 match in 1 file\nFAILED .*b: .*not valid utf-8[^]*^\+new$[^]*1 binary file: c/m,
    );
  });

  await t.step("secrets are not changed, probed or left half changed", async () => {
    const url = "postgres://app:Summer23@db/main";
    const path = folderOf("secret", { a: `token ${TOKEN}\n${url}\n` });
    const replace = (
      pattern,
      options = {},
    ) => ["fs_replace", { path, pattern, replacement: "x", ...options }];
    const miss = await agent.fails(...replace("nowhere"), /Nothing to replace/);
    for (const guess of ["ghp_", "Summer23", "github_token"]) {
      assert.equal(await agent.fails(...replace(guess), /./), miss);
    }
    await agent.fails(...replace("token .*", { regex: true }), /LEFT a match/);
    await agent.fails(...replace("postgres://app:"), /no longer be recognised/);
    assert.doesNotMatch(await agent.ok(...replace("token")), /ghp_|Summer/);
    assert.equal(ws.read("secret/a"), `x ${TOKEN}\n${url}\n`);
    ws.write("secret/b", "note: Summer23");
    await agent.fails(...replace("Summer23"), /also stands inside/);
  });

  await t.step("a runaway pattern is stopped, and a regex over lines is refused", async () => {
    const args = { path: ws.write("slow.txt", `${"a".repeat(60)}!`), replacement: "", regex: true };
    await agent.fails("fs_replace", { ...args, pattern: "(a+)+$" }, /took too long/);
    await agent.fails("fs_replace", { ...args, pattern: "a\\nb" }, /line break/);
  });
});
