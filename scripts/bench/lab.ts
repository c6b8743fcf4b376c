/** The servers under test, and the folders that they work on. */
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { type Launch, RUN_FLAGS, selfLaunch } from "../../src/platform/self.ts";
import { bundle } from "../ship/bundle.ts";
import { run, Scratch } from "../ship/project.ts";
import { Server } from "./server.ts";

const FILESYSTEM = ["@modelcontextprotocol/server-filesystem", "2026.8.31"] as const;
const COMMANDER = ["@wonderwhy-er/desktop-commander", "0.2.52"] as const;
const PEERS = join(Deno.env.get("XDG_CACHE_HOME") ?? join(homedir(), ".cache"), "personal-mcp-bench");

/** The entry point of a peer, which is installed on first use, without running its scripts. */
async function peer([name, version]: readonly [string, string]): Promise<string> {
  const prefix = join(PEERS, `${name.replace("/", "+")}@${version}`);
  const entry = join(prefix, "node_modules", name, "dist", "index.js");
  if (!existsSync(entry)) {
    await run("npm", ["install", "--ignore-scripts", "--prefix", prefix, `${name}@${version}`]);
  }
  return entry;
}

export class Lab {
  readonly #scratch = new Scratch();
  readonly home = join(this.#scratch.path, "home");
  readonly #env = { HOME: this.home, PATH: Deno.env.get("PATH") ?? "" };
  /** An allowed folder for the inputs that rows make. */
  readonly work = join(this.#scratch.path, "work");

  /** `tree` is the folder that is searched. It is never changed. */
  private constructor(readonly tree: string, readonly rounds: number, readonly search: object) {}

  static async open(tree: string, rounds: number, search: object = {}): Promise<Lab> {
    const lab = new Lab(Deno.realPathSync(tree), rounds, search);
    await bundle(join(lab.#scratch.path, "dist"));
    Deno.mkdirSync(lab.work);
    return lab;
  }

  write(name: string, content: string | Uint8Array): string {
    const path = join(this.work, name);
    Deno.mkdirSync(dirname(path), { recursive: true });
    Deno.writeFileSync(path, typeof content === "string" ? new TextEncoder().encode(content) : content);
    return path;
  }

  /** A new repository with these files committed. */
  async repository(name: string, files: Record<string, string>): Promise<string> {
    for (const [file, content] of Object.entries(files)) this.write(join(name, file), content);
    const cwd = join(this.work, name);
    const identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"];
    for (
      const args of [["init", "--initial-branch=main"], ["add", "."], [...identity, "commit", "-m", "Start"]]
    ) {
      await run("git", args, { cwd });
    }
    return cwd;
  }

  /** `config` adds sections to the usual config. */
  ours(config: object = {}, env: Record<string, string> = {}): Promise<Server> {
    return Server.start(this.#launch(config), { ...this.#env, ...env });
  }

  atTerminal(tool: string, input: object): Promise<string> {
    const { command, args } = this.#launch();
    return run(command, [...args, "call", tool, JSON.stringify(input)], { env: this.#env });
  }

  floor(): Promise<Server> {
    const script = fileURLToPath(import.meta.resolve("./floor_server.ts"));
    const args = ["run", ...RUN_FLAGS, "--allow-read", script, this.work, this.tree];
    return Server.start({ command: Deno.execPath(), args }, this.#env);
  }

  async filesystem(): Promise<Server> {
    return Server.start({ command: "node", args: [await peer(FILESYSTEM), this.work, this.tree] }, this.#env);
  }

  /**
   * It reports home and downloads a browser as it starts, so it gets no network. It also waits for
   * `python3 --version` at every call, which takes 60 ms or more through a version manager's shim.
   */
  async commander(): Promise<Server> {
    const launch = { command: "unshare", args: ["--map-root-user", "--net", "node", await peer(COMMANDER)] };
    const PATH = this.#env.PATH.split(":").filter((folder) => !folder.endsWith("/shims")).join(":");
    return Server.start(launch, { ...this.#env, PATH, DESKTOP_COMMANDER_DISABLE_TELEMETRY: "1" });
  }

  [Symbol.dispose](): void {
    this.#scratch[Symbol.dispose]();
  }

  #launch(config: object = {}): Launch {
    const security = {
      paths_allow: [this.work, this.tree],
      rate_limit_commands_per_minute: 0,
      max_output_bytes: 80_000,
    };
    this.write(
      "../home/.personal-mcp/config.json",
      JSON.stringify({ security, search: this.search, approval: { channels: ["client"] }, ...config }),
    );
    return selfLaunch(pathToFileURL(join(this.#scratch.path, "dist", "main.js")).href);
  }
}
