/** Clients older than 2026-07-28 keep a session, without which we could not send them a form. */
import {
  type AuthInfo,
  isInitializeRequest,
  type Server,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import * as z from "zod";
import type { Runtime } from "../../gate/runtime.ts";
import type { Identity } from "../tool_call.ts";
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
  readonly streams: boolean;
  /** Settles the requests that have no response yet. The SDK forgets them when it closes. */
  readonly waiting: Set<(response: Response) => void>;
  /** Requests and streams that are open. */
  open: number;
  usedAt: number;
}

const SESSION_NOT_FOUND = -32_001;
const REQUEST_CANCELLED = -32_800;

const CANCELLATION = z.object({
  method: z.literal("notifications/cancelled"),
  params: z.object({ requestId: z.union([z.string(), z.number()]) }),
});

/** Cloudflare's quick tunnels hold an event stream back until it ends. */
const isQuickTunnel = ({ url }: Request): boolean => new URL(url).hostname.endsWith(".trycloudflare.com");

const ended = (): Response =>
  refusal(404, "The session has ended. Send initialize again.", undefined, SESSION_NOT_FOUND);

/** The SDK never answers a cancelled request, whose connection would count against the limit for ever. */
function hangUp({ transport, streams }: Session, id: string | number): void {
  if (streams) transport.closeSSEStream(id);
  transport.send({ jsonrpc: "2.0", id, error: { code: REQUEST_CANCELLED, message: "Cancelled." } })
    // It had been answered already.
    .catch(() => {});
}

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
    if (request.method === "GET" && isQuickTunnel(request)) {
      return refusal(405, "A quick tunnel cannot carry an event stream. Use POST.", {
        allow: "POST, DELETE",
      });
    }
    const id = request.headers.get("mcp-session-id");
    if (id === null) {
      return request.method === "POST"
        ? refusal(400, "Send initialize first, and then its Mcp-Session-Id with every request.")
        : refusal(405, "Without a session, use POST.", { allow: "POST" });
    }
    const session = this.#sessions.get(id);
    if (session?.principal !== identity.principal || this.#hasExpired(session)) return ended();
    const response = await this.#use(session, admitted);
    if (response.status === 202) {
      const cancelled = CANCELLATION.safeParse(parsedBody).data;
      if (cancelled) hangUp(session, cancelled.params.requestId);
    }
    if (request.method === "DELETE" && response.ok) await this.#end(session);
    return response;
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
    // Only a form needs a stream.
    const streams = canAsk || !isQuickTunnel(request);
    const session: Session = {
      id,
      principal,
      server: this.newServer(),
      transport: new WebStandardStreamableHTTPServerTransport({
        sessionIdGenerator: () => id,
        enableJsonResponse: !streams,
      }),
      streams,
      waiting: new Set(),
      open: 1,
      usedAt: Date.now(),
    };
    this.#sessions.set(id, session);
    await session.server.connect(session.transport);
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
    const { promise, resolve, reject } = Promise.withResolvers<Response>();
    session.waiting.add(resolve);
    session.transport.handleRequest(request, { parsedBody, authInfo }).then(resolve, reject);
    return promise.finally(() => session.waiting.delete(resolve));
  }

  #hasExpired({ open, usedAt }: Session): boolean {
    return open === 0 && Date.now() - usedAt > this.runtime.settings.config.http.session_idle_seconds * 1000;
  }

  /** Few clients close their sessions, so at the limit the one that has been idle longest is dropped. */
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

  #end({ id, server, waiting }: Session): Promise<void> {
    this.#sessions.delete(id);
    for (const answer of waiting) answer(ended());
    return server.close().catch(() => {});
  }
}
