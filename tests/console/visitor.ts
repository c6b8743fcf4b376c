/** Reaching the console in tests, without a browser. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { locate } from "../../src/config/load.ts";
import { KEY_HEADER } from "../../src/console/protocol.ts";
import { currentHost } from "../../src/platform/host.ts";
import { Audit } from "../../src/store/audit.ts";
import { runningServers } from "../../src/store/servers.ts";
import { Store } from "../../src/store/store.ts";
import { eventually } from "../support/programs.ts";
import type { Workspace } from "../support/workspace.ts";

/** Does what the page does: uses up a link, and then calls the API. */
export class Visitor {
  origin = "";
  headers: Record<string, string> = {};
  /** Where the link led. */
  route;

  static async enter(link: string) {
    const visitor = new Visitor();
    const { origin, hash } = new URL(link);
    Object.assign(visitor, { origin, headers: { origin } });
    const response = await visitor.post("enter", { token: hash.slice(1) });
    const { key, route, problem } = await response.json();
    assert.equal(response.status, 200, problem);
    const cookie = response.headers.getSetCookie()[0].split(";")[0];
    return Object.assign(visitor, { route, headers: { origin, cookie, [KEY_HEADER]: key } });
  }

  post(name: string, input = {}, headers = this.headers) {
    return fetch(`${this.origin}/api/${name}`, { method: "POST", headers, body: JSON.stringify(input) });
  }

  /** See `Api` in src/console/protocol.ts. Throws the problem of a request that fails. */
  async ask(name: string, input = {}) {
    const response = await this.post(name, input);
    const reply = await response.json();
    if (!response.ok) throw new Error(reply.problem);
    return reply;
  }
}

export function openStore(ws: Workspace) {
  const store = new Store(locate({}, { ...currentHost(), home: ws.home, env: () => undefined }));
  return Object.assign(store, { [Symbol.dispose]: () => store.close() });
}

/** Calls on /n/1.txt and so on, of which the seventh was refused. */
export function fillAudit(store: Store, rows: number) {
  const audit = new Audit(store, 2 * rows);
  const row = { at: Date.now(), pid: 1, principal: "local", tool: "fs_info", detail: null, approval: null };
  store.transaction(() => {
    for (let i = 1; i <= rows; i++) {
      audit.append({
        ...row,
        args: `{"path":"/n/${i}.txt"}`,
        outcome: i === 7 ? "refused" : "ok",
        duration_ms: 2,
      });
    }
  });
}

/** Runs `personal-mcp console` until it is disposed of. */
export async function startConsole(ws: Workspace, { args = ["--no-open"], env = {} } = {}) {
  const child = ws.spawn(["console", ...args], { env, stdin: "null" });
  const said = new Response(child.stderr).text();
  const lines = createInterface({ input: Readable.fromWeb(child.stdout) });
  const { value: link } = await lines[Symbol.asyncIterator]().next();
  if (!link) throw new Error(await said);
  let ended;
  const stop = () => ended ??= (child.kill(), Promise.all([child.status, said]));
  return { link, origin: new URL(link).origin, stop, [Symbol.asyncDispose]: stop };
}

/**
 * A stand-in for the person's browser, on POSIX. Give a server its `env`. Declare it with `await using`
 * after the workspace: it ends the consoles that were started for it.
 */
export class StandInBrowser {
  env;
  #log;
  #seen = 0;

  constructor(private ws: Workspace) {
    this.#log = join(ws.base, "browser.log");
    this.env = { BROWSER: join(ws.base, "browser") };
    Deno.writeTextFileSync(this.env.BROWSER, `#!/bin/sh\necho "$PPID $*" >> '${this.#log}'\n`, {
      mode: 0o755,
    });
  }

  #starts() {
    const lines = existsSync(this.#log) ? Deno.readTextFileSync(this.#log).split("\n").slice(0, -1) : [];
    return lines.map((line) => ({ pid: parseInt(line), file: line.slice(line.indexOf(" ") + 1) }));
  }

  /** The next time that it is started: by which process, with which argument, and the link in that file. */
  async next() {
    const start = await eventually(() => this.#starts()[this.#seen]);
    this.#seen++;
    return { ...start, link: /href="(.*?)"/.exec(Deno.readTextFileSync(start.file))[1] };
  }

  async visitor() {
    return Visitor.enter((await this.next()).link);
  }

  async [Symbol.asyncDispose]() {
    using store = openStore(this.ws);
    const pids = this.#starts().map(({ pid }) => pid);
    const consoles = () => runningServers(store).filter(({ pid }) => pids.includes(pid));
    for (const { pid } of consoles()) Deno.kill(pid);
    await eventually(() => consoles().length === 0);
  }
}
