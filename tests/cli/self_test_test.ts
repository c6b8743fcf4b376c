import assert from "node:assert/strict";
import { Workspace } from "../support/workspace.ts";

async function selfTest(ws) {
  const temporary = ws.path("../temporary");
  Deno.mkdirSync(temporary);
  const result = await ws.cli(["doctor", "--self-test"], { env: { TMPDIR: temporary, TMP: temporary } });
  assert.deepEqual([...Deno.readDirSync(temporary)].filter(({ name }) => name.includes("self-test")), []);
  assert.ok(!ws.exists("../.personal-mcp/data") && !result.stdout.includes(ws.home));
  return result;
}

Deno.test("doctor --self-test passes, and leaves nothing behind", async () => {
  await using ws = new Workspace();
  const { code, stdout } = await selfTest(ws);
  // Wine gives a program no console.
  if (Deno.env.has("WINEPREFIX")) return assert.match(stdout, /problem +Use a terminal.*\n.*\n\n1 problem/);
  assert.equal(code, 0, stdout);
  assert.match(stdout, /^personal-mcp \d.*Deno \d[^]*ok +Use a terminal\n\n0 problems/);
});

Deno.test("doctor --self-test names what fails, and goes on", async () => {
  await using ws = new Workspace();
  ws.configure({ shell: { default_shell: "zsh", shell_map: { zsh: ws.path("missing") } } });
  const { code, stdout } = await selfTest(ws);
  assert.equal(code, 1);
  assert.match(
    stdout,
    /ok +Search[^]*problem +Run a command.*zsh was not found at ~[^]*problem +Use a terminal/,
  );
});
