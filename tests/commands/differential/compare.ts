/** Runs lines in two copies of a project, through the server and in plain bash, as a user who is not root. */
import assert from "node:assert/strict";
import { lstatSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { serveRegistry } from "../../../scripts/bench/registry.ts";
import { bundle } from "../../../scripts/ship/bundle.ts";
import { selfLaunch } from "../../../src/platform/self.ts";
import { Agent } from "../../support/agent.ts";
import { run, testWith } from "../../support/programs.ts";
import { launch, Workspace } from "../../support/workspace.ts";
import { FILES, GROUPS } from "./lines.ts";

const IS_ROOT = Deno.build.os === "linux" && Deno.uid() === 0;
const NOBODY = "65534";
const asUser = (...words) =>
  IS_ROOT ? ["setpriv", "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups", ...words] : words;
/** These hold times and absolute paths, so only their names are compared. */
const OPAQUE = /^(node_modules|\.venv|target|__pycache__|app|origin\.git)$|\.(t?gz|tar|zip|o|a)$/;
const SET_UP = `cd project && git init -q -b main && git add -A && git commit -qm first
  git clone -q --bare . ../origin.git && git remote add origin ../origin.git && git fetch -q
  git branch -qu origin/main && git init -q -b main ../other && git -C ../other commit -q --allow-empty -m other`;
const GIT_STATE = `git for-each-ref; git status --porcelain -b; git stash list; git config --local --list
  git worktree list --porcelain; git -C ../origin.git for-each-ref`;

class Side {
  ws = new Workspace();
  work = join(this.ws.home, "work");
  project = join(this.work, "project");
  env;

  constructor(env) {
    const date = "2026-01-01T00:00:00Z";
    this.env = this.ws.env({ ...env, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date });
    if (IS_ROOT) {
      this.env.PATH = this.env.PATH.split(":").filter((folder) => !folder.startsWith("/root/")).join(":");
      delete this.env.DENO_DIR;
    }
    for (const [name, content] of Object.entries(FILES)) this.ws.write(`../work/project/${name}`, content);
    this.ws.write("../.gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
    this.ws.configure({ security: { paths_allow: [this.work] } });
    if (IS_ROOT) run("chown", ["-R", `${NOBODY}:${NOBODY}`, this.ws.base]);
  }

  async bash(line, cwd = this.project) {
    const [program, ...args] = asUser("bash", "-c", line);
    const { code, stdout, stderr } = await new Deno.Command(program, {
      args,
      cwd,
      env: this.env,
      clearEnv: true,
    })
      .output();
    return { code, text: new TextDecoder().decode(stdout), errors: new TextDecoder().decode(stderr) };
  }

  async state() {
    const entries = { git: (await this.bash(GIT_STATE)).text };
    const visit = (path) => {
      const info = lstatSync(path);
      const key = path.slice(this.work.length);
      if (basename(path) === ".git" || OPAQUE.test(basename(path))) return void (entries[key] = "present");
      const content = info.isFile()
        ? Deno.readTextFileSync(path)
        : info.isSymbolicLink()
        ? Deno.readLinkSync(path)
        : "";
      entries[key] = `${info.mode.toString(8)} ${content}`;
      if (info.isDirectory()) { for (const name of readdirSync(path)) visit(join(path, name)); }
    };
    visit(this.work);
    return JSON.parse(JSON.stringify(entries).replaceAll(this.ws.base, ""));
  }

  [Symbol.asyncDispose]() {
    run("chmod", ["-R", "u+rwX", this.ws.base]);
    return this.ws[Symbol.asyncDispose]();
  }
}

/** Root's Deno and its cache may be closed to others, so the other user gets a copy, and a bundle. */
async function serverFor(folder) {
  if (!IS_ROOT) return launch();
  const named = Deno.env.get("PERSONAL_MCP_BIN");
  const copy = join(folder, "program");
  run("cp", [named && !named.endsWith(".js") ? named : Deno.execPath(), copy]);
  if (named && !named.endsWith(".js")) return { command: copy, args: [] };
  if (named) run("cp", ["-r", dirname(named), join(folder, "dist")]);
  else await bundle(join(folder, "dist"));
  return { ...selfLaunch(pathToFileURL(join(folder, "dist", "main.js")).href), command: copy };
}

/** The argument that a result's hint says to add. */
function advised(text) {
  const [, name, value] = /^\[.*?\b(network|secrets|unconfined|writes): (true|\[".*?"\])/m.exec(text) ?? [];
  return name && { [name]: JSON.parse(value) };
}

export function compareWithBash(group) {
  const { needs, lines } = GROUPS[group];
  const programs = ["bwrap", "git", "zip", "setpriv", ...needs];
  testWith(programs, `commands do what they do in plain bash: ${group}`, async (t) => {
    await using shared = new Workspace();
    await using registry = await serveRegistry(shared.root);
    const { command, args } = await serverFor(shared.base);
    run("chmod", ["-R", "a+rX", shared.base]);
    await using ours = new Side(registry.env);
    await using plain = new Side(registry.env);
    for (const side of [ours, plain]) assert.equal((await side.bash(SET_UP, side.work)).code, 0);
    const [program, ...words] = asUser(command, ...args);
    const transport = new StdioClientTransport({
      command: program,
      args: words,
      env: ours.env,
      cwd: ours.work,
    });
    const agent = await Agent.connect(transport, { approve: "once" });
    const temporary = `/tmp/${basename(shared.base)}-line`;
    const exec = async (command, more = {}) => {
      const request = { command, working_dir: ours.project, timeout: 280, ...more };
      const { text } = await agent.call("sh_exec", request, { timeout: 300_000 });
      return { text, code: Number(/^Exit code: (\d+)/.exec(text)?.[1] ?? -1) };
    };
    try {
      assert.notEqual((await exec("id -u")).text.split("\n").at(-1), "0");
      for (const line of lines) {
        await t.step(line, async () => {
          const text = line.replaceAll("@TMP", temporary);
          const before = await ours.state();
          let [result, expected] = await Promise.all([exec(text), plain.bash(text)]);
          const advice = result.code !== expected.code && advised(result.text);
          // A failure is fine if it did no harm and its hint is true: following it must give the same as bash.
          if (advice) {
            const after = await ours.state();
            for (const key in before) {
              if (key !== "git") assert.equal(after[key], before[key], `${key}: ${result.text}`);
            }
            result = await exec(text, advice);
          }
          assert.equal(result.code, expected.code, `${result.text}\nIn bash: ${expected.errors}`);
          assert.deepEqual(await ours.state(), await plain.state());
        });
      }
    } finally {
      await agent.close();
      await plain.bash(`rm -rf ${temporary}*`, "/");
    }
  });
}
