import assert from "node:assert/strict";
import { join } from "node:path";
import { ClientConfig } from "../../src/cli/clients/client_config.ts";
import { checkClients } from "../../src/cli/doctor/clients.ts";
import { startDisplay } from "../support/display.ts";
import { testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";

Deno.test("doctor passes a fresh install, having tried the shell and a terminal", async () => {
  await using ws = new Workspace({
    config: { shell: { default_shell: Deno.build.os === "windows" ? "cmd" : "bash" } },
  });
  await ws.cli(["install", "cursor"]);
  const { code, stdout } = await ws.cli(["doctor"]);
  assert.match(
    stdout,
    /ok +(bash|cmd): [^]*ok +Terminal sessions[^]*ok +Cursor starts this build[^]*0 problems/,
  );
  assert.equal(code, 0);
});

Deno.test("doctor gives each fault with its fix, and exits with 1", async () => {
  await using ws = new Workspace();
  ws.configure({
    security: { paths_allow: [ws.home, join(ws.base, "gone")] },
    approval: { channels: ["client"] },
    shell: { confinement: false, default_shell: "bash", shell_map: { bash: join(ws.base, "bash") } },
  });
  const { code, stdout } = await ws.cli(["doctor"], { env: { PATH: "" } });
  for (
    const found of [
      /warning .*whole home folder\.\n +Fix: .*config remove root/,
      /problem .*gone: it does not exist\.\n +Fix: Restore/,
      /warning .*no way to ask\.\n +Fix: .*unset approval\.channels/,
      /warning .*unconfined.*\n +Fix: .*unset shell\.confinement/,
      /problem .*bash was not found.*\n +Fix: .*shell\.default_shell/,
      /warning +No known MCP client.*\n +Fix: .*--print/,
    ]
  ) assert.match(stdout, found);
  assert.equal(code, 1);
});

Deno.test("doctor still checks the clients when the config is broken", async () => {
  await using ws = new Workspace({ files: { "../.cursor/mcp.json": "{" } });
  Deno.writeTextFileSync(ws.configFile, "{ nope");
  assert.match(
    (await ws.cli(["doctor"])).stdout,
    /problem .*config\.json:1:3[^]*problem .*mcp\.json is not valid JSON/,
  );
});

Deno.test("doctor notices a lost binary, and other servers that bypass our rules", async () => {
  await using ws = new Workspace();
  const npx = (...args) => ({ command: "npx", args: ["-y", ...args] });
  const mcpServers = {
    "personal-mcp": { command: ws.path("personal-mcp-linux-x64") },
    notes: npx("@modelcontextprotocol/server-filesystem", "/notes"),
    dc: npx("@wonderwhy-er/desktop-commander@latest"),
    run: { command: "uvx", args: ["mcp-shell-server"] },
    off: { ...npx("mcp-server-commands"), disabled: true },
    github: npx("@modelcontextprotocol/server-github"),
    profiles: { command: "C:\\Program Files\\db\\server.exe", args: ["--data", "/srv/files"] },
    remote: { url: "https://example.com/mcp" },
  };
  ws.write("claude_desktop_config.json", JSON.stringify({ mcpServers }));
  ws.write("Claude Extensions/ant.dir.ant.anthropic.filesystem/manifest.json", "{}");
  const [lost, ...rivals] = checkClients([ClientConfig.inDataFolder(ws.root)]);
  assert.match(`${lost.level}: ${lost.text}`, /^problem: .*linux-x64, which does not exist/);
  assert.deepEqual(rivals.map(({ text }) => text.split('"')[1]), [
    "notes",
    "dc",
    "run",
    "ant.dir.ant.anthropic.filesystem",
  ]);
});

Deno.test("doctor notices an entry that is switched off, or whose folder is gone", async () => {
  await using ws = new Workspace();
  for (
    const [more, found] of [[{ disabled: true }, /switched off/], [
      { cwd: ws.path("gone") },
      /gone, which does not/,
    ]]
  ) {
    const entry = { command: "personal-mcp", ...more };
    ws.write("claude_desktop_config.json", JSON.stringify({ mcpServers: { "personal-mcp": entry } }));
    assert.match(checkClients([ClientConfig.inDataFolder(ws.root)])[0].text, found);
  }
});

testWith(
  ["zenity", "Xvfb"],
  "doctor tries the server and a dialog in the environment that the client gives",
  async () => {
    await using display = await startDisplay();
    await using ws = new Workspace({
      config: { security: { paths_readonly: ["$SPECS"] }, approval: { channels: ["client", "dialog"] } },
    });
    const env = { ...display.env, SPECS: ws.root };
    const doctor = async () =>
      (await ws.cli(["doctor", "codex", "--disable-tools", "shell"], { env })).stdout;
    await ws.cli(["install", "codex"], { env });
    const passed = '["DENO_DIR", "NO_AT_BRIDGE", ';
    const setEntry = (list) =>
      ws.write(
        "../.codex/config.toml",
        ws.read("../.codex/config.toml").replace(/env_vars = .*/, `env_vars = ${passed}${list}]`),
      );
    setEntry('"DISPLAY", "SPECS"');
    assert.match(await doctor(), /ok +A dialog opens in Codex[^]*0 problems/);
    setEntry("");
    assert.match(
      await doctor(),
      /not pass on DISPLAY, SPECS[^]*problem +The server does not start[^]*problem +No dialog opens/,
    );
  },
);
