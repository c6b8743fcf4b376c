import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { clientFiles } from "../../src/platform/client_files.ts";
import { OS } from "../../src/platform/host.ts";
import { Agent } from "../support/agent.ts";
import { posixTest } from "../support/programs.ts";
import { launch, Workspace } from "../support/workspace.ts";

const build = { ...launch(), command: resolve(launch().command) };

function clientFile(ws, client, content?) {
  const [path] = clientFiles(client, { os: OS, home: ws.home, env: () => undefined }, () => []);
  if (content !== undefined) {
    Deno.mkdirSync(dirname(path), { recursive: true });
    Deno.writeTextFileSync(path, content);
  }
  return path;
}

const read = (path) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(Deno.readFileSync(path));
const backupsOf = (path) =>
  readdirSync(dirname(path)).map((name) => join(dirname(path), name)).filter((name) =>
    name.startsWith(`${path}.`)
  );

const jsonWith = (section) =>
  `\ufeff{\r\n\t// mine\r\n\t"theme": "dark",\r\n\t"${section}": {\r\n\t\t"other": { "command": "x" } // keep\r\n\t}\r\n}\r\n`;
const BEFORE = {
  "claude-desktop": ["mcpServers", jsonWith("mcpServers")],
  "claude-code": ["mcpServers", jsonWith("mcpServers")],
  cursor: ["mcpServers", jsonWith("mcpServers")],
  vscode: ["servers", jsonWith("servers")],
  gemini: ["mcpServers", jsonWith("mcpServers")],
  opencode: ["mcp", jsonWith("mcp")],
  codex: ["mcp_servers", '# mine\ntheme = "dark"\n\n[mcp_servers.other] # keep\ncommand = "x"\n'],
};

Deno.test("install and uninstall touch only our entry, in every client that is found", async () => {
  await using ws = new Workspace();
  for (const [client, [, text]] of Object.entries(BEFORE)) clientFile(ws, client, text);

  assert.equal((await ws.cli(["install"])).code, 0);
  assert.equal((await ws.cli(["install"])).stdout.match(/already in/g).length, 7);
  for (const [client, [section, text]] of Object.entries(BEFORE)) {
    const path = clientFile(ws, client);
    const servers = (client === "codex" ? parseToml(read(path)) : parseJsonc(read(path).slice(1)))[section];
    const { command, args, type } = servers["personal-mcp"];
    assert.deepEqual([command, args ?? []].flat(), [build.command, ...build.args], client);
    assert.equal(
      type,
      { "claude-code": "stdio", cursor: "stdio", vscode: "stdio", opencode: "local" }[client],
    );
    assert.deepEqual(backupsOf(path).map(read), [text]);
  }

  assert.equal((await ws.cli(["uninstall"])).code, 0);
  for (const [client, [, text]] of Object.entries(BEFORE)) assert.equal(read(clientFile(ws, client)), text);
});

Deno.test("the printed entry starts this build with the options given", async () => {
  await using ws = new Workspace();
  const { stdout } = await ws.cli(["install", "--print", "--tools", "journal", "--folder", "home"]);
  const entry = JSON.parse(stdout).mcpServers["personal-mcp"];
  assert.deepEqual(Object.keys(entry), ["command", "args"]);
  assert.deepEqual(entry.args.slice(-4), ["--folder", ws.home, "--tools", "journal"]);
  const agent = await Agent.connect(new StdioClientTransport({ ...entry, env: ws.env({ PATH: "" }) }));
  const names = (await agent.tools()).map(({ name }) => name);
  await agent.close();
  assert.ok(names.includes("journal_add") && !names.includes("fs_read"));
});

Deno.test("an update keeps the entry's options and variables, but not the Python server's script", async () => {
  await using ws = new Workspace();
  const entry = (command, args) =>
    JSON.stringify({ mcpServers: { "personal-mcp": { command, args, env: { A: "1" } } } });
  const ours = clientFile(ws, "cursor", entry("/old/personal-mcp-linux-x64", ["--read-only"]));
  const python = clientFile(
    ws,
    "claude-desktop",
    entry("/personal-mcp/.venv/bin/python", ["/personal-mcp/run_server.py"]),
  );
  const uv = clientFile(
    ws,
    "claude-code",
    entry("uv", ["--directory", "/personal-mcp", "run", "run_server.py"]),
  );
  await ws.cli(["install"]);
  const { command, args } = build;
  assert.deepEqual(JSON.parse(read(uv)).mcpServers["personal-mcp"].args, args);
  assert.deepEqual(JSON.parse(read(ours)).mcpServers["personal-mcp"], {
    type: "stdio",
    command,
    args: [...args, "--read-only"],
    env: { A: "1" },
  });
  assert.deepEqual(JSON.parse(read(python)), JSON.parse(entry(command, args)));
});

Deno.test("a file that does not parse is refused and left alone, and the others are still done", async () => {
  await using ws = new Workspace();
  const broken = [clientFile(ws, "cursor", '{"a": "s3cret" "b"}'), clientFile(ws, "codex", 'a = "s3cret" b')];
  const before = broken.map(read);
  const extra = join(ws.home, "Claude-Second");
  Deno.mkdirSync(extra);
  const { code, stderr } = await ws.cli(["install", "cursor", "codex", "--data-dir", extra]);
  assert.equal(code, 1);
  assert.match(stderr, /mcp\.json is not valid JSON[^]*config\.toml is not valid TOML/);
  assert.doesNotMatch(stderr, /s3cret/);
  assert.deepEqual(broken.map(read), before);
  assert.ok(JSON.parse(read(join(extra, "claude_desktop_config.json"))).mcpServers["personal-mcp"]);
  assert.ok(!existsSync(clientFile(ws, "claude-desktop")));
});

Deno.test("install says so when there is no client, or no such client", async () => {
  await using ws = new Workspace();
  const [none, unknown] = await Promise.all([
    ws.cli(["install"], { env: { PATH: "" } }),
    ws.cli(["install", "emacs"]),
  ]);
  assert.deepEqual([none.code, unknown.code], [1, 2]);
  assert.match(none.stderr, /No MCP client was found/);
  assert.match(unknown.stderr, /claude-desktop, claude-code/);
});

posixTest("a client's file stays a link, with its mode", async () => {
  await using ws = new Workspace({ files: { "dotfiles.json": "{}" } });
  const path = clientFile(ws, "claude-code");
  Deno.chmodSync(ws.path("dotfiles.json"), 0o640);
  Deno.symlinkSync(ws.path("dotfiles.json"), path);
  await ws.cli(["install"]);
  assert.ok(Deno.lstatSync(path).isSymlink);
  assert.match(ws.read("dotfiles.json"), /"personal-mcp"/);
  assert.equal(Deno.statSync(path).mode & 0o777, 0o640);
});

Deno.test("an update keeps our options behind any launcher, and when others are added", async () => {
  await using ws = new Workspace();
  const install = async (old, ...options) => {
    const path = clientFile(ws, "cursor", JSON.stringify({ mcpServers: { "personal-mcp": old } }));
    await ws.cli(["install", "cursor", ...options]);
    return JSON.parse(read(path)).mcpServers["personal-mcp"].args.slice(build.args.length);
  };
  const wrapped = {
    command: "cmd",
    args: ["/c", "deno", "--config", "deno.json", "x", "--read-only", "--tools=files"],
  };
  assert.deepEqual(await install(wrapped), ["--read-only", "--tools", "files"]);
  const direct = { command: "personal-mcp", args: ["/code", "--tools", "files", "--read-only"] };
  assert.deepEqual(await install(direct, "--tools", "core"), ["/code", "--read-only", "--tools", "core"]);
  assert.match(
    (await ws.cli(["install", "cursor", "--folder", "missing"])).stderr,
    /missing is not a folder/,
  );
});

Deno.test("the Python server's folder is not kept, and under another name it is pointed out", async () => {
  await using ws = new Workspace();
  const python = { command: "python", args: ["-m", "src.server"], cwd: "/old/personal-mcp" };
  const path = clientFile(
    ws,
    "cursor",
    JSON.stringify({ mcpServers: { "personal-mcp": python, mine: python } }),
  );
  assert.match((await ws.cli(["install"])).stdout, /"mine" seems to be the Python server/);
  assert.deepEqual(JSON.parse(read(path)).mcpServers, {
    "personal-mcp": { ...build, type: "stdio" },
    mine: python,
  });
  assert.match(
    (await ws.cli(["doctor", "--disable-tools", "shell"])).stdout,
    /warning +Cursor also has "mine"/,
  );
});

Deno.test("a client's file in UTF-16 is refused, with the cause", async () => {
  await using ws = new Workspace();
  Deno.writeFileSync(clientFile(ws, "cursor", ""), new Uint8Array([0xff, 0xfe, 0x7b, 0, 0x7d, 0]));
  assert.match((await ws.cli(["install"])).stderr, /saved as utf-16le/);
});

posixTest(
  "a client that was never started is found, and told what to pass on and, if asked, to trust",
  async () => {
    await using ws = new Workspace({ config: { security: { paths_readonly: ["$SPECS"] } } });
    for (const name of ["claude", "codex", "gemini", "opencode"]) {
      Deno.chmodSync(
        ws.write(`../bin/${name}`, ""),
        0o755,
      );
    }
    const env = {
      PATH: ws.path("../bin"),
      SPECS: ws.root,
      PORTAL_API_KEY: "s3cret",
      PERSONAL_MCP_HOME: ws.state,
    };
    const settings = ws.write("../.claude/settings.json", '{"permissions": {"allow": ["Read"]}}');
    clientFile(ws, "codex", '[mcp_servers.personal-mcp]\ncommand = "personal-mcp"\nenv_vars = ["MINE"]\n');
    const entries = () => ({
      codex: parseToml(read(clientFile(ws, "codex"))).mcp_servers["personal-mcp"],
      gemini: JSON.parse(read(clientFile(ws, "gemini"))).mcpServers["personal-mcp"],
      opencode: JSON.parse(read(clientFile(ws, "opencode"))).mcp["personal-mcp"],
      rules: JSON.parse(read(settings)).permissions.allow,
    });
    const trusted = ({ codex, gemini, rules }) => [codex.default_tools_approval_mode, gemini.trust, rules];

    assert.match(
      (await ws.cli(["install"], { env })).stdout,
      /asked twice.*Claude Code, Codex, Gemini CLI.*--pre-approve/,
    );
    const { codex, gemini, opencode } = entries();
    assert.equal(codex.required, true);
    for (const name of ["MINE", "XAUTHORITY", "SPECS", "PORTAL_API_KEY"]) {
      assert.ok(
        codex.env_vars.includes(name),
        name,
      );
    }
    assert.deepEqual([gemini.env.XAUTHORITY, gemini.env.PORTAL_API_KEY], ["$XAUTHORITY", "$PORTAL_API_KEY"]);
    assert.deepEqual(opencode.environment, { PERSONAL_MCP_HOME: ws.state });
    assert.doesNotMatch(JSON.stringify(entries()), /s3cret/);
    assert.deepEqual(trusted(entries()), [undefined, undefined, ["Read"]]);

    await ws.cli(["install", "--pre-approve"], { env });
    assert.doesNotMatch((await ws.cli(["install"], { env })).stdout, /twice|updated/);
    assert.deepEqual(trusted(entries()), ["approve", true, ["Read", "mcp__personal-mcp"]]);
    await ws.cli(["uninstall"], { env });
    assert.equal(read(settings), '{"permissions": {"allow": ["Read"]}}');
  },
);
