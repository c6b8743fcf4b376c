import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";

const TOKEN = `ghp_${"a1B2".repeat(9)}`;
const jsonLines = (...rows: unknown[]) =>
  rows.map((row) => `${typeof row === "string" ? row : JSON.stringify(row)}\r\n`).join("");

/** Every key that the Python server has, as its installer writes them. */
const pythonConfig = (ws: Workspace) => ({
  security: {
    paths_allow: [ws.root, ws.state],
    paths_deny: ["**\\node_modules\\**", "**\\.git\\**", "**\\.env*", "**\\*.pem"],
    paths_deny_exceptions: [],
    paths_deny_exception_extensions: [".dll", ".exe", ".pdb"],
    rate_limit_commands_per_minute: 60,
    rate_limit_files_per_operation: 100,
    secret_scanning_enabled: true,
    max_extract_bytes: 524288000,
    max_extract_files: 5000,
    max_extract_ratio: 100.0,
    max_media_bytes: 20971520,
    max_read_multi_bytes: 20971520,
    commands: {
      allow_prefix: ["git", "npm", "python", "ls", "pytest", "echo"],
      readonly_prefix: ["git status", "ls", "echo"],
      deny: ["shutdown", "rm -rf"],
      require_flag_approval: ["-force", "-f"],
      approval_required_prefix: ["python", "node", "bash"],
    },
  },
  shell: {
    enabled: true,
    default_shell: "bash",
    shell_map: {},
    session_timeout_seconds: 600,
    command_timeout_seconds: 120,
    max_timeout_seconds: 300,
    max_sessions: 10,
    max_spawns: 20,
  },
  ssh: { enabled: true, remote_allow_prefix: ["ls", "uptime"] },
  log: {
    level: "INFO",
    max_bytes: 10485760,
    backup_count: 3,
    mcp_log_max_lines: 1000,
    mcp_log_max_bytes: 2097152,
  },
  journal: { enabled: true, path: join(ws.home, "diary") },
  audit_max_entries: 10000,
  data_dir: join(ws.state, "data"),
  config_path: null,
});

const ENTRIES = [
  {
    id: 1735725600000,
    timestamp: "2025-01-01T10:00:00.123456",
    content: "Nuevo portátil\nsegunda línea",
    tags: ["hardware"],
    category: "general",
  },
  {
    id: 1735725600000,
    timestamp: "2025-01-01T10:00:00.123999",
    content: "In the same millisecond",
    tags: [],
    category: "work",
  },
];

Deno.test("a home folder of the Python server opens with everything in it", async (t) => {
  await using ws = new Workspace({ files: { "a.txt": "hello" } });
  const sleeper = new Deno.Command(Deno.execPath(), {
    args: ["eval", "await Deno.stdin.read(new Uint8Array(1))"],
    stdin: "piped",
  }).spawn();
  await using _ended = { [Symbol.asyncDispose]: () => sleeper.stdin.close().then(() => sleeper.status) };
  const gone = new Deno.Command(Deno.execPath(), { args: ["--version"], stdout: "null" }).spawn();
  await gone.status;
  const row = { timestamp: 1735725600.5, success: true, duration_ms: 1.5, error: null };
  const originals = {
    "../.personal-mcp/config.json": `\ufeff${JSON.stringify(pythonConfig(ws), null, 2)}`,
    "../diary/journal.jsonl": jsonLines(ENTRIES[0], '{"id": 17357', "", ENTRIES[1]),
    "../.personal-mcp/data/audit.json":
      JSON.stringify([{ ...row, tool: "fs_write", args: { path: "/a", content: "private words" } }], null, 2)
        .slice(0, -1) +
      jsonLines(
        { ...row, tool: "fs_approve", args: { ticket_id: "perm_1", confirm_code: "918273" }, pid: 7 },
        "not a row",
        {
          ...row,
          tool: "sh_exec",
          args: { command: `echo ${TOKEN}` },
          success: false,
          error: `bad ${TOKEN}`,
        },
      ),
    "../.personal-mcp/data/spawned_processes.jsonl": jsonLines({
      spawn_id: "f9e8d7c6-0000-4000-8000-000000000000",
      pid: sleeper.pid,
      owner_pid: gone.pid,
      command: "npm run watch",
      working_dir: ws.root,
      started_at: Date.now() / 1000,
      status: "running",
    }),
  };
  for (const [name, content] of Object.entries(originals)) ws.write(name, content);
  const inbox = "../.personal-mcp/data/inbox.md";
  ws.write(inbox, "- [2025-01-01 10:00] old note\r\n");
  const agent = await ws.connect();

  await t.step("the audit, redacted, ahead of the new rows", async () => {
    const rows = await agent.json("mcp_audit_log");
    assert.deepEqual(rows.map(({ tool, success }) => [tool, success]), [["fs_write", true], [
      "fs_approve",
      true,
    ], ["sh_exec", false]]);
    assert.deepEqual([rows[0].timestamp, rows[0].args.path, rows[1].pid], [1735725600.5, "/a", 7]);
    const data = join(ws.state, "data");
    const stored = readdirSync(data).filter((name) => name.startsWith("store.db"))
      .map((name) => readFileSync(join(data, name), "latin1")).join("");
    assert.ok(stored.includes("perm_1"));
    for (const secret of ["private words", '"918273"', TOKEN]) assert.ok(!stored.includes(secret), secret);
    assert.match(await agent.ok("mcp_log"), /Imported 3 records from .*audit\.json.*1 unreadable line/);
    assert.equal((await ws.cli(["audit", "verify"])).code, 0);
  });

  await t.step("the config", async () => {
    const { data_dir: _, config_path: __, ...given } = pythonConfig(ws);
    assert.partialDeepStrictEqual(await agent.json("health_config"), given);
    assert.match(await agent.ok("fs_read", { path: ws.path("a.txt") }), /hello/);
    await agent.fails("fs_read", { path: ws.configFile }, /own state/);
  });

  await t.step("the journal, with its unreadable line reported", async () => {
    assert.match(
      await agent.ok("journal_search", { query: "portatil" }),
      /segunda línea.*Imported 2 records.*1 unreadable line: 2\./s,
    );
    assert.deepEqual(await agent.json("journal_export"), ENTRIES);
    assert.deepEqual((await agent.json("journal_stats")).import.unreadable, [2]);
  });

  await t.step("the inbox", async () => {
    await agent.ok("note_quick", { content: "new note" });
    assert.match(ws.read(inbox), /^- \[2025-01-01 10:00\] old note\r\n- \[[\d :-]{16}\] new note\r\n$/);
  });

  await t.step({
    name: "the background processes",
    // Telling a process from a later one with its number takes PowerShell on Windows, and Wine has none.
    ignore: Deno.build.os === "windows" && !findProgram("powershell"),
    async fn() {
      const orphan = { pid: sleeper.pid, command: "npm run watch", status: "orphaned" };
      assert.partialDeepStrictEqual(await agent.json("sh_spawn_list"), [orphan]);
    },
  });

  await t.step("a second server imports nothing again, and the originals are untouched", async () => {
    const second = await ws.connect();
    assert.deepEqual(await second.json("journal_export"), ENTRIES);
    assert.equal((await second.json("mcp_audit_log")).filter(({ tool }) => tool === "fs_write").length, 1);
    for (const [name, content] of Object.entries(originals)) assert.equal(ws.read(name), content);
  });
});
