/** The calls that the Python server's manual shows, which must keep working through old and new clients. */
import assert from "node:assert/strict";
import { git, testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";

for (const sdk of ["v1", "v2"]) {
  testWith(["git"], `an agent works on a repository (${sdk} client)`, async () => {
    await using ws = new Workspace({
      files: {
        "README.md": "version 1.0\n",
        "config.yaml": "debug: false\nport: 8080\n",
        "src/test_app.py": "def main():\n  pass\n",
        "A/a.txt": "a",
        "A/b.txt": "b",
        "node_modules/x/index.js": "12345",
      },
    });
    git(ws.root, "init");
    git(ws.root, "add", "README.md", "config.yaml");
    git(ws.root, "commit", "-m", "Start");
    const agent = await ws.connect({ sdk, approve: "once" });

    assert.match(
      await agent.ok("fs_list", { path: ws.path("src"), pattern: "*.py", max_results: 10 }),
      /test_app\.py/,
    );
    assert.match(
      await agent.ok("fs_search", { path: ws.root, pattern: "def main", extensions: [".py"] }),
      /test_app\.py:1/,
    );
    assert.match(
      await agent.ok("fs_find", { path: ws.root, pattern: "*test*", recursive: true }),
      /test_app\.py/,
    );

    const edits = [{ old_str: "debug: false", new_str: "debug: true" }, {
      old_str: "port: 8080",
      new_str: "port: 9090",
    }];
    assert.match(
      await agent.ok("fs_edit_advanced", { path: ws.path("config.yaml"), edits, dry_run: true }),
      /\+debug: true\n\+port: 9090/,
    );
    const operations = [
      { action: "copy", source: ws.path("A/a.txt"), destination: ws.path("B/a.txt") },
      { action: "move", source: ws.path("A/b.txt"), destination: ws.path("B/b.txt") },
    ];
    await agent.ok("fs_batch", { operations, dry_run: true });
    assert.deepEqual([agent.prompts.length, ws.exists("B")], [0, false]);
    await agent.ok("fs_batch", { operations });
    assert.deepEqual([ws.read("A/a.txt"), ws.read("B/a.txt"), ws.read("B/b.txt"), ws.exists("A/b.txt")], [
      "a",
      "a",
      "b",
      false,
    ]);

    await agent.ok("fs_edit", { path: ws.path("README.md"), old_str: "version 1.0", new_str: "version 1.1" });
    assert.match(agent.prompts.at(-1).message, /-version 1\.0\n\+version 1\.1/);
    assert.equal(git(ws.root, "diff", "--numstat"), "1\t1\tREADME.md\n");

    const zip = ws.path("backup_src.zip");
    assert.match(
      await agent.ok("fs_compress", { paths: [ws.path("src")], output_path: zip }),
      /^Created .* \(\d+ bytes, 1 file\(s\)\)/,
    );
    assert.match(
      await agent.ok("fs_extract", { zip_path: zip, output_dir: ws.path("restored") }),
      /^Extracted 1 file\(s\) to/,
    );
    assert.equal(ws.read("restored/src/test_app.py"), ws.read("src/test_app.py"));

    const path = ws.path("node_modules");
    const unable = await ws.connect({ sdk });
    await unable.fails(
      "fs_delete_directory",
      { path },
      /^About to delete directory: .*\nContains 1 file\(s\), 5 bytes .*\n\n\{"status":"permission_required"/,
    );
    await agent.ok("fs_delete_directory", { path });
    assert.ok(!ws.exists("node_modules"));
  });
}
