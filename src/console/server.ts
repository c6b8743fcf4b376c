/** The console's HTTP side: a page that holds no data, and an API that only that page can call. */
import { readRequestBody } from "@modelcontextprotocol/server";
import * as z from "zod";
import { asFailure, attempting, Failure } from "../base/failure.ts";
import { foreignHeader, loopbackAudience } from "../policy/web_request.ts";
import { Access } from "./access.ts";
import type { Endpoint, Endpoints } from "./context.ts";
import type { PageFiles } from "./page_build.ts";
import type { Api, Route } from "./protocol.ts";

const HOST = "127.0.0.1";
const MAX_BODY_BYTES = 1024 * 1024;

const HEADERS = {
  "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
    "require-trusted-types-for 'script'; trusted-types 'none'",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "cache-control": "no-store",
};

function problem(status: number, message: string): Response {
  return Response.json({ problem: message }, { status, headers: HEADERS });
}

export class ConsoleServer {
  /** When the page last called, or a link was made. */
  lastUsedAt = Date.now();
  readonly #http: Deno.HttpServer<Deno.NetAddr>;
  readonly #access: Access;

  /** Port 0 lets the system choose. */
  constructor(private readonly page: PageFiles, private readonly endpoints: Endpoints, port: number) {
    this.#http = attempting(
      `listen on ${HOST}:${port}`,
      () => Deno.serve({ hostname: HOST, port, onListen() {} }, (request) => this.#respond(request)),
    );
    this.#access = new Access(this.#http.addr.port);
  }

  /** The token is in the fragment, which a browser puts in no request and no Referer. */
  link(route: Route, onUse?: () => void): string {
    this.lastUsedAt = Date.now();
    return `http://${HOST}:${this.#http.addr.port}/#${this.#access.invite(route, onUse)}`;
  }

  close(): Promise<void> {
    return this.#http.shutdown();
  }

  async #respond(request: Request): Promise<Response> {
    const foreign = foreignHeader(request.headers, loopbackAudience(this.#http.addr.port));
    if (foreign) return problem(403, `The console does not answer to that ${foreign}.`);
    const { pathname } = new URL(request.url);
    if (!pathname.startsWith("/api/")) return this.#file(request.method, pathname);
    if (request.method !== "POST") return problem(405, "Use POST.");
    if (!request.headers.has("origin")) return problem(403, "Only the console's own page can call this.");
    try {
      const name = pathname.slice("/api/".length);
      return name === "enter" ? await this.#enter(request) : await this.#call(name, request);
    } catch (error) {
      const { kind, message } = asFailure(error);
      return problem(kind === "internal" ? 500 : 400, message);
    }
  }

  #file(method: string, path: string): Response {
    const file = method === "GET" ? this.page[path] : undefined;
    if (file === undefined) return problem(404, "There is no such page.");
    return new Response(file.text, {
      headers: { ...HEADERS, "content-type": `${file.type}; charset=utf-8` },
    });
  }

  async #enter(request: Request): Promise<Response> {
    const { token } = await bodyOf(request, z.object({ token: z.string() }));
    const entry = this.#access.exchange(token);
    if (entry === undefined) return problem(401, "This link has been used already, or has expired.");
    return Response.json(entry, { headers: { ...HEADERS, "set-cookie": this.#access.setCookieHeader } });
  }

  async #call(name: string, request: Request): Promise<Response> {
    if (!this.#access.admits(request.headers)) return problem(401, "This browser has not been let in.");
    if (!Object.hasOwn(this.endpoints, name)) return problem(404, "There is no such request.");
    this.lastUsedAt = Date.now();
    const endpoint = this.endpoints[name as keyof Api] as Endpoint<keyof Api>;
    return Response.json(await endpoint.answer(await bodyOf(request, endpoint.input)), { headers: HEADERS });
  }
}

async function bodyOf<T>(request: Request, schema: z.ZodType<T>): Promise<T> {
  const body = await readRequestBody(request, MAX_BODY_BYTES);
  if (body.tooLarge) throw new Failure("limit", "The request is larger than 1 MB.");
  try {
    return schema.parse(JSON.parse(body.text));
  } catch {
    // A parser's message could quote a secret.
    throw new Failure("input", "The request is not what the console's page sends.");
  }
}
