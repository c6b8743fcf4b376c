import assert from "node:assert/strict";
import { run, testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { startServer } from "./support.ts";

const PROGRAMS = ["setfattr", "getfattr", "setfacl"];

const attributesOf = (path) =>
  run("getfattr", ["--absolute-names", "--dump", "--match=-", "--encoding=hex", path]);

testWith(PROGRAMS, "an edit and its undo leave a file's attributes and ACL as they were", async () => {
  await using ws = new Workspace({ files: { tagged: "old", guarded: "old", "shared/private": "old" } });
  run("setfattr", ["-n", "user.étiquette", "-v", "0x00ff", ws.path("tagged")]);
  run("setfattr", ["-n", "user.empty", ws.path("tagged")]);
  run("setfacl", ["-m", "user:4242:rw,group::-", ws.path("guarded")]);
  // A new file here would be open to someone who cannot read the old one.
  run("setfacl", ["-m", "default:user:4242:rw", ws.path("shared")]);
  await using agent = await startServer(ws);
  for (const name of ["tagged", "guarded", "shared/private"]) {
    const path = ws.path(name);
    const state = () => [attributesOf(path), Deno.statSync(path).mode];
    const [before, { ino }] = [state(), Deno.statSync(path)];
    await agent.ok("fs_edit", { path, old_str: "old", new_str: "new" });
    assert.deepEqual([ws.read(name), ...state()], ["new", ...before]);
    assert.notEqual(Deno.statSync(path).ino, ino, "It was replaced in one step, not written in place.");
    await agent.ok("history_undo");
    assert.deepEqual([ws.read(name), ...state()], ["old", ...before]);
  }
});

testWith([...PROGRAMS, "bwrap"], "a file whose ACL cannot be copied is written in place", async () => {
  await using ws = new Workspace({ files: { guarded: "old" } });
  const path = ws.path("guarded");
  // In the server's namespace this user has no number, so it cannot be named.
  run("setfacl", ["-m", "user:4242:rw", path]);
  const [before, { ino }] = [attributesOf(path), Deno.statSync(path)];
  await using agent = await startServer(ws, { mounts: ["--unshare-user"] });
  await agent.ok("fs_write", { path, content: "new" });
  assert.deepEqual([ws.read("guarded"), attributesOf(path), Deno.statSync(path).ino], ["new", before, ino]);
  await agent.ok("history_undo");
  assert.deepEqual([ws.read("guarded"), attributesOf(path)], ["old", before]);
  assert.deepEqual([...Deno.readDirSync(ws.root)].map(({ name }) => name), ["guarded"]);
});
