import { dirname, join } from "node:path";
import { existsSync } from "node:fs";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { selfLaunch } from "../../src/platform/self.ts";
import { Agent, type AgentOptions } from "./agent.ts";
import { eventually } from "./programs.ts";
import { findProgram } from "./programs.ts";
import { Wire } from "./wire.ts";

/** What the tests run: `PERSONAL_MCP_BIN` (an executable, or a bundle's main.js), else the source. */
export function launch() {
  const named = Deno.env.get("PERSONAL_MCP_BIN");
  if (named && !named.endsWith(".js")) return { command: named, args: [] };
  return selfLaunch(
    named ? new URL(`file://${Deno.realPathSync(named)}`).href : import.meta.resolve("../../main.ts"),
  );
}

/** The scratch HOME must not hide the dependency cache. */
const DENO_DIR = Deno.env.get("DENO_DIR") ?? JSON.parse(
  new TextDecoder().decode(
    new Deno.Command(Deno.execPath(), { args: ["info", "--json"] }).outputSync().stdout,
  ),
).denoDir;

const INHERITED = ["PATH", "PATHEXT", "SystemRoot", "COMSPEC", "TEMP", "TMP", "LANG"];

function retryOnWindows(error) {
  if (Deno.build.os !== "windows") throw error;
}

function merged(base, over) {
  const isObject = (value) => value?.constructor === Object;
  if (!isObject(base) || !isObject(over)) return over;
  return {
    ...base,
    ...Object.fromEntries(Object.entries(over).map(([key, value]) => [key, merged(base[key], value)])),
  };
}

export interface ServerOptions extends AgentOptions {
  args?: string[];
  env?: Record<string, string>;
}

/** A scratch person: a home, one allowed folder in it, and a config. Use it with `await using`. */
export class Workspace {
  base = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "pmcp-" }));
  home = join(this.base, "home");
  root = join(this.home, "project");
  state = join(this.home, ".personal-mcp");
  configFile = join(this.state, "config.json");
  #agents: (Agent | Wire)[] = [];

  /** `files` are relative to the root. `config` is merged over one with no rate limit and no dialog. */
  constructor({ files = {}, config = {} } = {}) {
    Deno.mkdirSync(this.root, { recursive: true });
    for (const [name, content] of Object.entries(files)) this.write(name, content);
    this.configure(config);
  }

  configure(config) {
    const base = {
      security: { paths_allow: [this.root], rate_limit_commands_per_minute: 0 },
      approval: { channels: ["client", "terminal"] },
      // Wine has no PowerShell.
      ...Deno.build.os === "windows" && !findProgram("powershell") && { shell: { default_shell: "cmd" } },
    };
    this.write("../.personal-mcp/config.json", JSON.stringify(merged(base, config), null, 2));
  }

  path(...names: string[]) {
    return join(this.root, ...names);
  }

  write(name: string, content: string | Uint8Array) {
    Deno.mkdirSync(dirname(this.path(name)), { recursive: true });
    Deno.writeFileSync(
      this.path(name),
      typeof content === "string" ? new TextEncoder().encode(content) : content,
    );
    return this.path(name);
  }

  read(name: string) {
    return new TextDecoder("utf-8", { ignoreBOM: true }).decode(Deno.readFileSync(this.path(name)));
  }

  exists(name: string) {
    return existsSync(this.path(name));
  }

  env(extra = {}) {
    const inherited = INHERITED.filter((name) => Deno.env.has(name)).map((
      name,
    ) => [name, Deno.env.get(name)]);
    return {
      ...Object.fromEntries(inherited),
      HOME: this.home,
      USERPROFILE: this.home,
      DENO_DIR,
      NO_COLOR: "1",
      ...extra,
    };
  }

  /** Starts a server on stdio and connects a real client to it. */
  async connect({ args = [], env = {}, ...options }: ServerOptions = {}) {
    const { command, args: own } = launch();
    const Transport = options.sdk === "v1"
      ? (await import("@modelcontextprotocol/sdk/client/stdio.js")).StdioClientTransport
      : StdioClientTransport;
    const transport = new Transport({ command, args: [...own, ...args], env: this.env(env), cwd: this.base });
    const agent = await Agent.connect(transport, options);
    this.#agents.push(agent);
    return agent;
  }

  /** Starts a server on stdio, to be spoken to line by line. */
  speak() {
    const wire = new Wire(this.spawn([], { stderr: "inherit" }));
    this.#agents.push(wire);
    return wire;
  }

  /** Starts `personal-mcp ARGS` with pipes. The caller ends it. */
  spawn(args: string[], { env = {}, ...options }: Deno.CommandOptions = {}) {
    const { command, args: own } = launch();
    const pipes = { stdin: "piped", stdout: "piped", stderr: "piped" } as const;
    const start = {
      args: [...own, ...args],
      env: this.env(env),
      clearEnv: true,
      cwd: this.base,
      ...pipes,
      ...options,
    };
    return new Deno.Command(command, start).spawn();
  }

  /** Runs `personal-mcp ARGS` to its end. */
  async cli(args: string[], { input = "", ...options }: Deno.CommandOptions & { input?: string } = {}) {
    const child = this.spawn(args, options);
    new Blob([input]).stream().pipeTo(child.stdin).catch(() => {});
    const { code, stdout, stderr } = await child.output();
    return { code, stdout: new TextDecoder().decode(stdout), stderr: new TextDecoder().decode(stderr) };
  }

  async [Symbol.asyncDispose]() {
    await Promise.all(this.#agents.map((agent) => agent.close()));
    // Windows keeps a folder locked until the last process in it has quite gone.
    await eventually(() => Deno.remove(this.base, { recursive: true }).then(() => true, retryOnWindows));
  }
}
