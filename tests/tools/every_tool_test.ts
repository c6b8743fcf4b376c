import assert from "node:assert/strict";
import { eventually, git } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { defaultKey, introduce, Sshd, sshTest } from "./ssh/sshd.ts";

/** The tools of the Python server. Its users' prompts and allow-lists name them. */
const PYTHON_TOOLS = `
  fs_read fs_write fs_write_batch fs_edit fs_edit_batch fs_delete fs_delete_batch fs_list fs_tree fs_search fs_find
  fs_info fs_diff fs_batch fs_snapshot fs_create_directory fs_move fs_read_multi fs_list_allowed fs_list_with_sizes
  fs_read_media fs_edit_advanced fs_find_duplicates fs_disk_usage fs_compress fs_extract fs_delete_directory
  sh_exec sh_session_start sh_session_list sh_session_send sh_session_read sh_session_interrupt sh_session_close
  sh_script sh_history sh_spawn sh_spawn_read sh_spawn_kill sh_spawn_list
  ssh_list_hosts ssh_connect ssh_exec ssh_disconnect
  journal_add journal_list journal_search journal_stats journal_export note_quick
  project_scan project_find project_git_status
  health_check health_disk health_processes health_config mcp_diag mcp_audit_log mcp_list_tools mcp_benchmark mcp_log
  fs_approve fs_deny fs_request_allow security_pending security_revoke security_stats
`.trim().split(/\s+/);

const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

sshTest("each of the Python server's 68 tools is listed and does its work", async (t) => {
  const files = { "a.txt": "one\n", "twin.txt": "one\n", "dot.png": Uint8Array.fromBase64(PIXEL) };
  await using ws = new Workspace({ files, config: { ssh: { enabled: true } } });
  await using sshd = new Sshd(defaultKey(ws));
  introduce(ws, sshd);
  git(ws.root, "init");
  const agent = await ws.connect({ approve: "once" });
  const called = new Set<string>();
  const path = (name: string) => ws.path(name);
  async function call(name: string, args, expected: RegExp) {
    const text = await agent.ok(name, args);
    assert.match(text, expected, `${name} said: ${text}`);
    called.add(name);
    return text;
  }
  const json = async (name: string, args, expected: RegExp) => JSON.parse(await call(name, args, expected));

  await t.step("reading files", async () => {
    await call("fs_read", { path: path("a.txt") }, /one/);
    await call(
      "fs_read_multi",
      { paths: [path("a.txt"), path("twin.txt")] },
      /a\.txt ---\none.*twin\.txt ---\none/s,
    );
    await call("fs_read_media", { path: path("dot.png") }, /png/);
    await call("fs_info", { path: path("a.txt") }, /sha256: [0-9a-f]{64}/);
    await call("fs_diff", { path_a: path("a.txt"), path_b: path("twin.txt") }, /identical/);
    await call("fs_list_allowed", {}, /project/);
    for (const name of ["fs_list", "fs_list_with_sizes", "fs_tree"]) {
      await call(name, { path: ws.root }, /twin\.txt/);
    }
    await call("fs_search", { path: ws.root, pattern: "one", extensions: [".txt"] }, /a\.txt:1/);
    await call("fs_find", { path: ws.root, pattern: "*twin*", recursive: true }, /twin\.txt/);
    await call("fs_find_duplicates", { path: ws.root }, /1 duplicate group/);
    await call("fs_disk_usage", { path: ws.root }, /bytes/);
  });

  await t.step("changing files", async () => {
    const edit = (old_str: string, new_str: string) => ({ path: path("d/b"), old_str, new_str });
    await call("fs_create_directory", { path: path("d") }, /./);
    await call("fs_write", { path: path("d/b"), content: "1" }, /Written/);
    await call("fs_write_batch", {
      writes: ["d/x", "d/y"].map((name) => ({ path: path(name), content: "" })),
    }, /2\/2/);
    await call("fs_edit", edit("1", "2"), /\+2/);
    await call("fs_edit_batch", { edits: [edit("2", "3")] }, /1\/1/);
    await call("fs_edit_advanced", { path: path("d/b"), edits: [{ old_str: "3", new_str: "4" }] }, /\+4/);
    await call("fs_batch", {
      operations: [{ action: "copy", source: path("d/b"), destination: path("d/c") }],
    }, /./);
    await call("fs_move", { source: path("d/c"), destination: path("d/moved") }, /moved/);
    await call("fs_snapshot", { path: path("d") }, /snapshot/i);
    await call("fs_delete", { path: path("d/x") }, /Deleted/);
    await call("fs_delete_batch", { paths: [path("d/y")] }, /1\/1/);
    await call("fs_compress", { paths: [path("d")], output_path: path("d.zip") }, /Created/);
    await call("fs_delete_directory", { path: path("d") }, /Deleted/);
    await call("fs_extract", { zip_path: path("d.zip"), output_dir: path("out") }, /Extracted/);
    assert.deepEqual([ws.read("out/d/moved"), ws.exists("out/d/x"), ws.exists("d")], ["4", false, false]);
  });

  await t.step("the shell", async () => {
    await call("sh_exec", { command: "cat a.txt", working_dir: ws.root }, /one/);
    await call("sh_script", { script: "echo first\necho second", working_dir: ws.root }, /first\nsecond/);
    const { session_id } = await json("sh_session_start", {}, /session_id/);
    await call("sh_session_send", { session_id, command: "cat a.txt", working_dir: ws.root }, /one/);
    await call("sh_session_read", { session_id, timeout: 0.1 }, /./);
    await call("sh_session_interrupt", { session_id }, /./);
    await call("sh_session_list", {}, new RegExp(session_id));
    await call("sh_history", {}, new RegExp(session_id.slice(0, 8)));
    await call("sh_session_close", { session_id }, /closed/i);
    const { spawn_id } = await json(
      "sh_spawn",
      { command: "echo up; sleep 60", working_dir: ws.root },
      /spawn_id/,
    );
    await eventually(async () => /^up$/m.test(await call("sh_spawn_read", { spawn_id }, /running/)));
    await call("sh_spawn_list", {}, /running/);
    await call("sh_spawn_kill", { spawn_id }, /./);
    assert.doesNotMatch(await agent.ok("sh_spawn_list"), /"running"/);
  });

  await t.step("SSH", async () => {
    await call("ssh_list_hosts", {}, /^box$/);
    const { session_id } = await json("ssh_connect", { host: "box" }, /Connected/);
    await call("ssh_exec", { session_id, command: "echo far away" }, /far away/);
    await call("ssh_disconnect", { session_id }, /Disconnected/);
  });

  await t.step("the journal and projects", async () => {
    await call("journal_add", {
      content: "Instalado el nuevo SSD en el portátil",
      tags: ["hardware", "mantenimiento"],
    }, /saved/);
    await call("journal_list", { tag: "hardware", limit: 10 }, /SSD/);
    await call("journal_search", { query: "SSD" }, /portátil/);
    await call("journal_stats", {}, /"hardware": 1/);
    await call("journal_export", { format: "markdown" }, /^# Journal.*SSD/s);
    await call("note_quick", { content: "Comprar cable HDMI para la oficina" }, /inbox\.md/);
    ws.write("app.env.example", "");
    await call("project_scan", {}, /\[main, no commits\]/);
    await call("project_find", { pattern: "*.env.example" }, /app\.env\.example/);
    await call("project_git_status", { path: ws.root }, /\d uncommitted/);
  });

  await t.step("permissions", async () => {
    agent.approve = "session";
    await call("fs_request_allow", { path: ws.root }, /./);
    await call("security_stats", {}, /"session_grants": 1/);
    await call("security_revoke", { resource: ws.root }, /revoked/i);
    agent.approve = "decline";
    const { ticket } = await agent.ticket("fs_write", { path: path("late"), content: "" });
    await call("security_pending", {}, new RegExp(ticket));
    // Only the person ever sees a code, so here the tool can only be shown to refuse a wrong one.
    await agent.fails(
      "fs_approve",
      { ticket_id: ticket, confirm_code: "000000" },
      /Invalid or missing confirmation code/,
    );
    called.add("fs_approve");
    await call("fs_deny", { ticket_id: ticket }, /Denied/);
  });

  await t.step("health", async () => {
    await call("health_check", {}, /"config_valid": true/);
    await call("health_disk", {}, /free_gb/);
    await call("health_processes", { top: 5 }, /PID/);
    await call("health_config", {}, /paths_allow/);
    await call("mcp_diag", {}, /git version/);
    await call("mcp_benchmark", {}, /shell_exec/);
    await call("mcp_log", { level: "WARNING", n: 50 }, /fs_approve/);
    await call("mcp_audit_log", { n: 20 }, /mcp_benchmark/);
    await call("mcp_list_tools", {}, /^- fs_read: /m);
  });

  const listed = (await agent.tools()).map(({ name }) => name);
  assert.equal(new Set(PYTHON_TOOLS).size, 68);
  assert.deepEqual(PYTHON_TOOLS.filter((name) => !listed.includes(name)), []);
  assert.deepEqual([...called].sort(), PYTHON_TOOLS.toSorted());
});
