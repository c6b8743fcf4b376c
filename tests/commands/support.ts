import { existsSync } from "node:fs";
import { git, run } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";

export const SECRET = "hunter2-only-in-this-file";

/** A committed Node project with an ignored .env, beside a home that holds a key. */
export function project({ files = {}, config = {} } = {}) {
  const ws = new Workspace({
    config,
    files: { "a.txt": "hello\n", ".gitignore": ".env\nnode_modules\n", ".env": `KEY=${SECRET}\n`, ...files },
  });
  ws.write("../.ssh/id_test", SECRET);
  ws.write("../.gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
  git(ws.root, "init");
  commitAll(ws, "first");
  return ws;
}

export function commitAll(ws, message) {
  git(ws.root, "add", "-A");
  git(ws.root, "commit", "-m", message);
}

/** A program that only leaves a file behind. */
export function marker(path) {
  Deno.writeTextFileSync(path, `#!/bin/sh\n: > '${path}.ran'\n`, { mode: 0o755 });
  return {
    path,
    get ran() {
      return existsSync(`${path}.ran`);
    },
  };
}

/** Runs a command, and tells what came of it and what the person was asked. */
export async function exec(agent, command, args = {}, tool = "sh_exec") {
  const before = agent.prompts.length;
  const result = await agent.call(tool, { command, ...args });
  return { ...result, prompt: agent.prompts[before] };
}

/** A `sleep` that can be found by its arguments from outside any namespace. */
export function sleeper() {
  const command = `sleep 600.${crypto.getRandomValues(new Uint32Array(1))[0]}`;
  return { command, isRunning: () => run("ps", ["-A", "-o", "args="]).split("\n").includes(command) };
}
