/** How to run each real host against a scripted model: a cleared environment, a scratch home, a made-up key. */
import assert from "node:assert/strict";
import { Workspace } from "../support/workspace.ts";
import { ScriptedModel } from "./model.ts";
import { HOSTS_BIN } from "./packages.ts";
import { Screen } from "./screen.ts";

const KEY = "made-up-key-for-a-scripted-model";
const PROMPT = "Follow the script.";
const TIME_LIMIT_MS = 180_000;

/** By the name that `personal-mcp install` knows. `files` are relative to the home, and come after `install`. */
export const HOSTS = {
  "claude-code": {
    program: "claude",
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    }),
    files: (_url, root) => ({
      ".claude.json": {
        hasCompletedOnboarding: true,
        customApiKeyResponses: { approved: [KEY.slice(-20)], rejected: [] },
        projects: { [root]: { hasTrustDialogAccepted: true } },
      },
    }),
    headless: ["--permission-mode", "manual", "-p", PROMPT],
    interactive: ["--permission-mode", "manual", PROMPT],
  },
  codex: {
    program: "codex",
    env: () => ({ SCRIPTED_KEY: KEY }),
    files: (url, root) => ({
      ".codex/config.toml": `model_provider = "scripted"
check_for_update_on_startup = false

[model_providers.scripted]
name = "Scripted"
base_url = "${url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"

[projects."${root}"]
trust_level = "trusted"
`,
    }),
    headless: ["exec", "--skip-git-repo-check", PROMPT],
    interactive: [PROMPT],
  },
  gemini: {
    program: "gemini",
    env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY, GEMINI_CLI_TRUST_WORKSPACE: "true" }),
    files: () => ({
      ".gemini/settings.json": {
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
      },
    }),
    headless: ["--model", "gemini-2.5-pro", "--prompt", PROMPT],
    interactive: ["--model", "gemini-2.5-pro", "--prompt-interactive", PROMPT],
  },
  opencode: {
    program: "opencode",
    env: () =>
      Object.fromEntries(
        ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"].map((
          what,
        ) => [`OPENCODE_DISABLE_${what}`, "1"]),
      ),
    files: (url) => ({
      ".config/opencode/opencode.json": {
        model: "anthropic/claude-sonnet-4-5",
        provider: { anthropic: { options: { baseURL: `${url}/v1`, apiKey: KEY } } },
      },
    }),
    headless: ["run", PROMPT],
    interactive: ["--prompt", PROMPT],
  },
};

/**
 * One host, signed in to a scripted model, in a scratch person's home. Use it with `await using`:
 *
 *     await using host = new HostRun("claude-code", { files: { "a.txt": "hello" } });
 *     await host.install("--pre-approve");
 *     const [read] = await host.headless([["fs_read", { path: host.ws.path("a.txt") }]]);
 */
export class HostRun {
  ws: Workspace;
  model = new ScriptedModel();
  /** The host's whole environment. Add to it before starting the host. */
  env: Record<string, string>;
  #host;
  #screens: Screen[] = [];

  /** `workspace` is what `Workspace` takes. */
  constructor(readonly name: keyof typeof HOSTS, workspace = {}) {
    const outside = Deno.networkInterfaces().filter(({ name }) => name !== "lo");
    assert.deepEqual(outside, [], "A host may only run without a network: use `deno task test:hosts FILE`.");
    this.#host = HOSTS[name];
    this.ws = new Workspace(workspace);
    this.env = this.ws.env({
      PATH: `${HOSTS_BIN}:/usr/local/bin:/usr/bin:/bin`,
      LANG: "C.UTF-8",
      SHELL: "/bin/bash",
      ...this.#host.env(this.model.url),
    });
    for (const [file, content] of Object.entries(this.#host.files(this.model.url, this.ws.root))) {
      this.ws.write(`../${file}`, typeof content === "string" ? content : JSON.stringify(content, null, 2));
    }
  }

  /** Runs `personal-mcp install` for this host, and returns what it printed. */
  async install(...options: string[]) {
    const { code, stdout, stderr } = await this.ws.cli(["install", this.name, ...options], { env: this.env });
    assert.equal(code, 0, stderr);
    return stdout;
  }

  /** Runs the host's program to its end, and returns what it printed. It must succeed. */
  async run(args: string[]) {
    const { success, stdout, stderr } = await new Deno.Command(`${HOSTS_BIN}/${this.#host.program}`, {
      args,
      env: this.env,
      clearEnv: true,
      cwd: this.ws.root,
      stdin: "null",
      signal: AbortSignal.timeout(TIME_LIMIT_MS),
    }).output();
    const printed = new TextDecoder().decode(stdout) + new TextDecoder().decode(stderr);
    assert.ok(success, `${this.name} failed: ${printed.slice(-3000)}`);
    return printed;
  }

  /** Plays `script` with no terminal, and returns what the model was sent for each step. */
  async headless(script, args: string[] = []) {
    Object.assign(this.model, { script, received: [] });
    const printed = await this.run([...args, ...this.#host.headless]);
    assert.equal(
      this.model.received.length,
      script.length,
      `The script stopped early: ${printed.slice(-3000)}`,
    );
    return this.model.received;
  }

  /** Starts playing `script` in a terminal of the given size. */
  interactive(script, { args = [], prompt = PROMPT, columns = 80, rows = 24 } = {}) {
    Object.assign(this.model, { script, received: [] });
    const command = [
      this.#host.program,
      ...args,
      ...this.#host.interactive.map((word) => word === PROMPT ? prompt : word),
    ];
    const socket = `${this.ws.base}/tmux-${this.#screens.length}`;
    const screen = new Screen(command, { socket, env: this.env, cwd: this.ws.root, columns, rows });
    this.#screens.push(screen);
    return screen;
  }

  async [Symbol.asyncDispose]() {
    for (const screen of this.#screens) screen.close();
    await this.model[Symbol.asyncDispose]();
    // A daemon of the host may still be writing there.
    await this.ws[Symbol.asyncDispose]().catch(() => {});
  }
}
