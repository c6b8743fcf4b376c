/** A stateful portal on loopback, whose network can be made to fail. */
import assert from "node:assert/strict";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Workspace } from "../../../support/workspace.ts";
import { violations } from "./openapi.ts";
import { PortalState, Refusal } from "./portal_state.ts";

export interface Fault {
  /** A status to answer with, or "drop" to cut the connection. */
  answer: number | "drop";
  /** The portal carries the request out first. */
  applied?: boolean;
  times?: number;
  /** Runs when the fault strikes. */
  then?: () => void;
}

export class TestPortal extends PortalState {
  key = `k+y/${crypto.randomUUID()}`;
  /** "METHOD /path" of every request so far. */
  requests: string[] = [];
  violations: string[] = [];
  sessions = new Set();
  url;
  #faults = [];
  #server = createServer((request, response) => this.#serve(request, response));

  static async start() {
    const portal = new TestPortal();
    await new Promise((resolve) => portal.#server.listen(0, "127.0.0.1", resolve));
    portal.url = `http://127.0.0.1:${portal.#server.address().port}`;
    return portal;
  }

  get env() {
    return { PORTAL_URL: this.url, PORTAL_API_KEY: this.key, PORTAL_USER_ID: this.me.id };
  }

  get writes() {
    return this.requests.filter((line) => !/^GET |\/(execute|data)$/.test(line));
  }

  /** Fails the next requests whose "METHOD /path" starts like this. */
  fail(start: string, { times = 1, ...fault }: Fault) {
    for (let i = 0; i < times; i++) this.#faults.push({ start, ...fault });
  }

  async #serve(request, response) {
    const { method, headers } = request;
    const url = new URL(request.url, this.url);
    const sent = await text(request);
    const body = sent === "" ? undefined : JSON.parse(sent);
    const line = `${method} ${url.pathname}`;
    this.requests.push(line);
    const send = (status, reply, extra = {}) => response.writeHead(status, extra).end(JSON.stringify(reply));

    const index = this.#faults.findIndex(({ start }) => line.startsWith(start));
    const [fault] = index < 0 ? [] : this.#faults.splice(index, 1);
    let status, reply, refusal;
    try {
      if (fault && !fault.applied) throw new Refusal(500, "A fault");
      if (url.pathname === "/auth/login") {
        // A careless error page, which repeats what it was sent.
        if (url.searchParams.get("api_key") !== this.key) {
          throw new Refusal(401, `No such key in ${request.url}`);
        }
        const session = `jwt=${crypto.randomUUID()}`;
        this.sessions.add(session);
        return send(302, undefined, { "Set-Cookie": `${session}; HttpOnly`, "Location": "/" });
      }
      if (!this.sessions.has(headers.cookie) || headers["x-api-key"] !== this.key) {
        throw new Refusal(401, "Expired");
      }
      [status, reply] = this.answer(method, url, body);
    } catch (error) {
      refusal = error;
      if (!(error instanceof Refusal)) this.violations.push(`${line}: ${error.stack}`);
    }
    this.violations.push(
      ...violations({ method, url, body, status, reply: reply && JSON.parse(JSON.stringify(reply)) }),
    );
    if (/^(POST|PUT) \/api\/blocks/.test(line) && !Array.isArray(body.css)) {
      this.violations.push(`${line}: the portal crashes on a block whose css is no list`);
    }
    fault?.then?.();
    if (fault?.answer === "drop") request.socket.destroy();
    else if (fault) send(fault.answer, undefined, { "Retry-After": "0" });
    else if (refusal) send(refusal.status ?? 500, { detail: refusal.message });
    else send(status, reply);
  }

  async [Symbol.asyncDispose]() {
    this.#server.closeAllConnections();
    await new Promise((resolve) => this.#server.close(resolve));
    this.database.close();
    assert.deepEqual(this.violations, []);
  }
}

export const ALL_DOMAINS = { allow_data_writes: true, allow_admin_writes: true };

export function portalWorkspace(portal = {}, files = {}) {
  return new Workspace({ files, config: { portal: { enabled: true, ...portal } } });
}

/** A result's JSON, without the bracketed notes and the scan notice that may follow it. */
export function parsed(text) {
  return JSON.parse(text.replace(/\n(\[|--- Security Scan)[^]*$/, ""));
}

/** A portal, and a server that is connected to it. `data` gives what a call returns from the portal. */
export async function connected({ config = ALL_DOMAINS, env = {}, approve = "once", files = {} } = {}) {
  const portal = await TestPortal.start();
  const ws = portalWorkspace(config, files);
  const agent = await ws.connect({ approve, env: { ...portal.env, ...env }, args: ["--tools", "portal"] });
  const result = async (name, args) => parsed(await agent.ok(name, args));
  return {
    portal,
    ws,
    agent,
    result,
    data: async (name, args) => (await result(name, args)).data,
    async [Symbol.asyncDispose]() {
      await ws[Symbol.asyncDispose]();
      await portal[Symbol.asyncDispose]();
    },
  };
}

export function page(blocks = []) {
  const each = (value) => ({ lg: value, md: value, sm: value });
  const boxes = Object.fromEntries(
    blocks.map((id) => [id, { left: 0, top: 0, width: 50, height: 20, sizingUnit: "%" }]),
  );
  return {
    grid: {
      id: "content",
      layouts: each({ cellSize: 3 }),
      blocks,
      block_hidden: [],
      block_layouts: each(boxes),
    },
  };
}

export const html = (markup) => ({ type: "html", json_data: { html: [markup] } });
