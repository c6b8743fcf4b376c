import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { locate } from "../../src/config/load.ts";
import { Agent } from "../support/agent.ts";
import { launch } from "../support/workspace.ts";

export function changeIn(text: string) {
  const id = /\[change (chg_\w+)/.exec(text)?.[1];
  assert.ok(id, `no change id in: ${text}`);
  return id;
}

/** All that undo promises to restore, for every entry under a folder. */
export function snapshotOf(folder: string, { times = true } = {}, prefix = "") {
  const tree = {};
  for (const { name } of Deno.readDirSync(folder)) {
    const path = join(folder, name);
    const info = Deno.lstatSync(path);
    const mode = (info.mode & 0o7777).toString(8);
    if (info.isSymlink) tree[prefix + name] = `link ${Deno.readLinkSync(path)}`;
    else if (info.isDirectory) {
      tree[prefix + name] = `folder ${mode}`;
      Object.assign(tree, snapshotOf(path, { times }, `${prefix}${name}/`));
    } else {
      const content = info.isFile ? hash("sha1", Deno.readFileSync(path)) : "special";
      tree[prefix + name] = `file ${mode} ${content} ${times ? info.mtime.getTime() : ""}`;
    }
  }
  return tree;
}

export function locationsOf(ws) {
  return locate({}, { os: Deno.build.os, home: ws.home, env: () => undefined });
}

/** Runs one statement on a workspace's store, as a person with sqlite3 could. */
export function sql(ws, statement: string, ...values) {
  const database = new DatabaseSync(locationsOf(ws).database);
  try {
    database.exec("PRAGMA busy_timeout = 10000");
    return database.prepare(statement).all(...values).map((row) => ({ ...row }));
  } finally {
    database.close();
  }
}

export function keptBy(ws) {
  return Array.from(Deno.readDirSync(join(locationsOf(ws).history, "kept")), ({ name }) => name);
}

/** Arguments for bubblewrap that make each folder a mount of its own, so that no rename can leave it. */
export const ownVolumes = (...folders: string[]) => folders.flatMap((folder) => ["--bind", folder, folder]);

/** Starts a server whose process id is known. With `mounts` it runs under bubblewrap, with no privileges. */
export async function startServer(ws, { approve = "once", mounts = undefined } = {}) {
  const { command, args } = launch();
  const pidFile = join(ws.base, "pid");
  const [program, ...rest] = mounts === undefined ? [command, ...args] : [
    ...["bwrap", "--dev-bind", "/", "/", "--cap-drop", "ALL", ...mounts],
    ...["sh", "-c", 'echo $$ > "$0"; exec "$@"', pidFile, command, ...args],
  ];
  const transport = new StdioClientTransport({ command: program, args: rest, env: ws.env(), cwd: ws.base });
  const agent = await Agent.connect(transport, { sdk: "v1", approve });
  const closed = new Promise((resolve) => agent.client.onclose = resolve);
  const pid = mounts === undefined ? transport.pid : Number(Deno.readTextFileSync(pidFile));
  return Object.assign(agent, { pid, closed, [Symbol.asyncDispose]: () => agent.close() });
}
