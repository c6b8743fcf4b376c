/** Clients older than 2026-07-28 keep a session, without which we could not send them a form. */
import {
  type AuthInfo,
  isInitializeRequest,
  type Server,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import type { Runtime } from "../../gate/runtime.ts";
import type { Identity } from "../server.ts";
import type { HttpKeys } from "./keys.ts";
import { refusal, tooBusy } from "./refusal.ts";

/** A request that has been let in, with its body read. */
export interface Admitted {
  readonly request: Request;
  readonly parsedBody: unknown;
  readonly identity: Identity;
  readonly authInfo: AuthInfo;
  /** Resolves when the response is sent or its client has gone. */
  readonly completed: Promise<void>;
}

interface Session {
  readonly id: string;
  readonly principal: string;
  readonly server: Server;
  readonly transport: WebStandardStreamableHTTPServerTransport;
  /** Requests and streams that are open. */
  open: number;
  usedAt: number;
}

const SESSION_NOT_FOUND = -32_001;

export class Sessions {
  readonly #sessions = new Map<string, Session>();

  constructor(
    private readonly runtime: Runtime,
    private readonly keys: HttpKeys,
    private readonly newServer: () => Server,
  ) {}

  async handle(admitted: Admitted): Promise<Response> {
    const { request, parsedBody, identity } = admitted;
    if (isInitializeRequest(parsedBody)) return await this.#open(admitted);
    const id = request.headers.get("mcp-session-id");
    if (id === null) {
      return request.method === "POST"
        ? refusal(400, "Send initialize first, and then its Mcp-Session-Id with every request.")
        : refusal(405, "Without a session, use POST.", { allow: "POST" });
    }
    const session = this.#sessions.get(id);
    if (session?.principal !== identity.principal || this.#hasExpired(session)) {
      return refusal(404, "The session has ended. Send initialize again.", undefined, SESSION_NOT_FOUND);
    }
    return await this.#use(session, admitted);
  }

  toolsChanged(): void {
    for (const { server } of this.#sessions.values()) server.sendToolListChanged().catch(() => {});
  }

  async close(): Promise<void> {
    await Promise.all([...this.#sessions.values()].map((session) => this.#end(session)));
  }

  async #open(admitted: Admitted): Promise<Response> {
    if (!this.#makeRoom()) {
      return tooBusy(`All ${this.#sessions.size} sessions are in use (http.max_sessions). Try again later.`);
    }
    const { request, identity: { principal, canAsk } } = admitted;
    const id = crypto.randomUUID();
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: () => id,
      onsessionclosed: () => void this.#sessions.delete(id),
      // Cloudflare's quick tunnels do not support event streams, which only a form needs.
      enableJsonResponse: !canAsk && new URL(request.url).hostname.endsWith(".trycloudflare.com"),
    });
    const session = { id, principal, transport, server: this.newServer(), open: 1, usedAt: Date.now() };
    this.#sessions.set(id, session);
    await session.server.connect(transport);
    session.open--;
    const response = await this.#use(session, admitted);
    if (!response.ok) await this.#end(session);
    return response;
  }

  #use(session: Session, { request, parsedBody, authInfo, completed }: Admitted): Promise<Response> {
    session.open++;
    completed.then(() => {
      session.open--;
      session.usedAt = Date.now();
    });
    return session.transport.handleRequest(request, { parsedBody, authInfo });
  }

  #hasExpired({ open, usedAt }: Session): boolean {
    return open === 0 && Date.now() - usedAt > this.runtime.settings.config.http.session_idle_seconds * 1000;
  }

  /** Few clients say goodbye, so at the limit the session that has been idle longest gives way. */
  #makeRoom(): boolean {
    const principals = this.keys.principals();
    for (const session of this.#sessions.values()) {
      if (this.#hasExpired(session) || !principals.includes(session.principal)) this.#end(session);
    }
    if (this.#sessions.size < this.runtime.settings.config.http.max_sessions) return true;
    const [idlest] = [...this.#sessions.values()].filter(({ open }) => open === 0).sort((a, b) =>
      a.usedAt - b.usedAt
    );
    if (idlest) this.#end(idlest);
    return idlest !== undefined;
  }

  #end({ id, server }: Session): Promise<void> {
    this.#sessions.delete(id);
    return server.close().catch(() => {});
  }
}
