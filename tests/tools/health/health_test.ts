import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { parseProcessListing, processListing } from "../../../src/platform/system_load.ts";
import { run, testWith } from "../../support/programs.ts";
import { Workspace } from "../../support/workspace.ts";

Deno.test("the health tools", async (t) => {
  await using ws = new Workspace();
  const agent = await ws.connect();

  await t.step("get_metrics counts this server's calls and errors, with no payload", async () => {
    await (await ws.connect()).ok("journal_list");
    await agent.ok("journal_search", { query: "private" });
    await agent.fails("journal_search", { query: "" }, /empty/);
    const text = await agent.ok("get_metrics");
    const { tools } = JSON.parse(text);
    assert.deepEqual(Object.keys(tools), ["journal_search"]);
    assert.partialDeepStrictEqual(tools.journal_search, { calls: 2, errors: 1 });
    assert.ok(tools.journal_search.max_ms > 0);
    assert.doesNotMatch(text, /private/);
  });

  await t.step("mcp_audit_log gives the newest calls, oldest first", async () => {
    const rows = await agent.json("mcp_audit_log", { n: 2 });
    assert.partialDeepStrictEqual(rows, [
      { tool: "journal_search", args: { query: "" }, success: false },
      { tool: "get_metrics", success: true, error: null },
    ]);
  });

  await t.step("health_check", async () => {
    const { memory, disk, hostname, audit } = await agent.json("health_check");
    assert.equal(hostname, Deno.hostname());
    assert.ok(Math.abs(memory.total_gb - Deno.systemMemoryInfo().total / 2 ** 30) < 0.01);
    assert.ok(disk.free_gb > 0 && disk.free_gb <= disk.total_gb);
    assert.deepEqual(audit, { total_operations: 5, failed: 1 });
  });

  await t.step("health_disk keeps to the allowed folders", async () => {
    assert.deepEqual(Object.keys(await agent.json("health_disk")), [ws.root]);
    const disks = JSON.parse(
      await agent.fails("health_disk", { paths: `${ws.root}; ${ws.home};` }, /Access denied/),
    );
    assert.deepEqual(Object.keys(disks[ws.root]), ["total_gb", "used_gb", "free_gb", "used_pct"]);
    assert.deepEqual(Object.keys(disks[ws.home]), ["error"]);
    const odd = ws.path("a;b");
    Deno.mkdirSync(odd);
    for (const paths of [[ws.root, odd], JSON.stringify([ws.root, odd])]) {
      assert.deepEqual(Object.keys(await agent.json("health_disk", { paths })), [ws.root, odd]);
    }
    Deno.removeSync(odd);
  });

  await t.step("get_capabilities", async () => {
    const capabilities = await agent.json("get_capabilities");
    assert.partialDeepStrictEqual(capabilities, {
      roots: [ws.root],
      groups: { files: "all" },
      limits: { "security.max_output_bytes": 38000 },
      approval: { channels: ["client", "terminal"], client_can_ask: false },
    });
    assert.equal(capabilities.groups.ssh, undefined);
    assert.equal(typeof capabilities.commands.confined, "boolean");
  });

  await t.step("mcp_list_tools is the client's list", async () => {
    const listed = (await agent.tools()).map(({ name, description }) => `- ${name}: ${description}`);
    assert.deepEqual((await agent.ok("mcp_list_tools")).split("\n").sort(), listed.sort());
  });

  await t.step("mcp_benchmark leaves nothing behind", async () => {
    const before = readdirSync(join(ws.state, "data"));
    const { unit: _, ...times } = await agent.json("mcp_benchmark");
    assert.deepEqual(Object.keys(times), ["fs_write_delete", "shell_exec", "audit_record"]);
    assert.ok(Object.values(times).every((ms) => ms > 0));
    assert.deepEqual([readdirSync(join(ws.state, "data")), readdirSync(ws.root)], [before, []]);
  });

  await t.step("mcp_diag", async () => {
    assert.partialDeepStrictEqual(await agent.json("mcp_diag"), {
      config_path: ws.configFile,
      config_exists: true,
      allowed_paths: [ws.root],
      ssh_enabled: false,
    });
  });

  await t.step("health_check notices a config that was broken after the start", async () => {
    ws.write("../.personal-mcp/config.json", "{");
    assert.equal((await agent.json("health_check")).config_valid, false);
  });
});

Deno.test("health_config masks secrets, also with scanning off", async () => {
  const token = `ghp_${"a1B2".repeat(9)}`;
  const shell_map = {
    a: token,
    b: "https://me:hunter2@example.com/x?key=hunter3",
    my_token: "hunter4",
    c: "/bin/sh",
  };
  await using ws = new Workspace({
    config: { security: { secret_scanning_enabled: false }, shell: { shell_map } },
  });
  const text = await (await ws.connect()).ok("health_config");
  assert.doesNotMatch(text, /hunter|ghp_/);
  assert.match(text, /"https:\/\/\*\*\*@example\.com\/x\?key=\*\*\*".*"c": "\/bin\/sh"/s);
});

testWith(["ps"], "health_processes lists the busiest first", async () => {
  await using ws = new Workspace();
  const [heading, ...rows] = (await (await ws.connect()).ok("health_processes", { top: 10_000 })).split("\n");
  const cells = rows.map((row) => row.trim().split(/ +/).map(Number));
  assert.match(heading, /PID +CPU/);
  assert.ok(cells.some(([pid]) => pid === Deno.pid));
  assert.ok(cells.every(([, cpu], index) => index === 0 || cpu <= cells[index - 1][1]));
});

testWith(["pwsh"], "the listing that Windows uses parses", () => {
  const own = parseProcessListing(run("pwsh", processListing("windows").args)).find(({ pid }) =>
    pid === Deno.pid
  );
  assert.ok(own.name !== "" && own.memoryBytes > 1e6);
});
