import assert from "node:assert/strict";
import { withTomlTable } from "../../src/cli/clients/toml.ts";

const edit = (text, table) => withTomlTable({ text, path: "c.toml" }, ["mcp_servers", "personal-mcp"], table);

const FILE = `notes = """
[mcp_servers.personal-mcp]
"""

[mcp_servers."personal-mcp"] # ours
# why
command = "old"
args = [
  "a",
]
tool_timeout_sec = 9 # slow

[mcp_servers.personal-mcp.env]
A = "1"

# theirs
[[hooks]]
run = "x"
`;

Deno.test("only the keys that differ are rewritten", () => {
  assert.equal(
    edit(FILE, { command: "C:\\new.exe", args: ["a"], tool_timeout_sec: 9, env: { A: "1" } }),
    FILE.replace('# why\ncommand = "old"', 'command = "C:\\\\new.exe"\n# why'),
  );
});

Deno.test("a changed sub-table does not capture the keys after it", () => {
  assert.match(
    edit(FILE, { command: "old", args: ["a"], tool_timeout_sec: 9, env: { A: "1", B: "2" } }),
    /# ours\nenv\.A = "1"\nenv\.B = "2"\n# why\ncommand = "old"/,
  );
});

Deno.test("removal takes sub-tables along, and leaves text that only looks like a header", () => {
  assert.equal(
    edit(FILE, undefined),
    'notes = """\n[mcp_servers.personal-mcp]\n"""\n\n# why\n\n\n# theirs\n[[hooks]]\nrun = "x"\n',
  );
});

Deno.test("a new table follows the file's line endings", () => {
  assert.equal(edit("", { command: "c" }), '[mcp_servers.personal-mcp]\ncommand = "c"\n');
  assert.equal(
    edit("a = 1\r\nb = 2", { command: "c" }),
    'a = 1\r\nb = 2\r\n\r\n[mcp_servers.personal-mcp]\r\ncommand = "c"\r\n',
  );
});

Deno.test("an inline table is refused, not damaged", () => {
  assert.throws(() => edit('mcp_servers = { other = { command = "x" } }\n', { command: "c" }), /inline form/);
});
