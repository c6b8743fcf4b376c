/** Authenticates a request, and finds its principal. */
import type { Runtime } from "../../gate/runtime.ts";
import { broadRoot } from "../../policy/broad_roots.ts";
import { type Audience, foreignHeader, loopbackAudience } from "../../policy/web_request.ts";
import { liveEndpoints } from "../../store/endpoints.ts";
import type { Identity } from "../tool_call.ts";
import { HttpKeys } from "./keys.ts";
import { refusal } from "./refusal.ts";

const MCP_PATH = /^\/mcp(?:\/([^/]+))?\/?$/;
/** A proxy that rewrites Host to loopback can still be recognised by one of these headers. */
const PROXY_HEADERS = [
  "forwarded",
  "x-forwarded-for",
  "x-forwarded-host",
  "x-real-ip",
  "cf-connecting-ip",
  "via",
];

/** What a tunnel is for. They may name themselves in Origin, and still need the key. */
const HOSTED_CLIENTS = [
  "https://claude.ai",
  "https://claude.com",
  "https://chatgpt.com",
  "https://chat.openai.com",
];

/** Why these settings must not be served over HTTP, if they must not. */
export function objectionTo({ settings }: Pick<Runtime, "settings">): string | undefined {
  const root = broadRoot(settings.pathRules);
  return root && `HTTP is refused while ${root} is an allowed folder: one leaked key would open all of it. ` +
      "List narrower folders in security.paths_allow.";
}

export class Admission {
  readonly keys: HttpKeys;
  readonly #loopback: Audience;

  constructor(private readonly runtime: Runtime, port: number) {
    this.keys = new HttpKeys(runtime.settings.locations);
    this.#loopback = loopbackAudience(port);
  }

  /** The caller's identity, or the response for a request that goes no further. */
  admit({ headers, url, method }: Request): Identity | Response {
    const { http } = this.runtime.settings.config;
    const host = headers.get("host")?.toLowerCase() ?? "";
    const direct = this.#loopback.hosts.includes(host);
    const tunnels = direct
      ? []
      : liveEndpoints(this.runtime.store, "tunnel").map(({ origin }) => new URL(origin).host);
    const foreign = foreignHeader(headers, {
      hosts: direct
        ? this.#loopback.hosts
        : [...http.allowed_hosts.map((name) => name.toLowerCase()), ...tunnels],
      origins: [
        ...this.#loopback.origins,
        ...tunnels.includes(host) ? HOSTED_CLIENTS : [],
        ...http.allowed_origins.map((origin) => origin.toLowerCase().replace(/\/$/, "")),
      ],
    });
    if (foreign) {
      return refusal(403, `This ${foreign} is not allowed (http.allowed_${foreign.toLowerCase()}s).`);
    }

    const { pathname } = new URL(url);
    if (pathname === "/health" && (method === "GET" || method === "HEAD")) {
      return Response.json({ status: "ok" });
    }
    const path = MCP_PATH.exec(pathname);
    if (path === null) return refusal(404, "Not found. MCP is served at /mcp.");
    const offered = path[1] ?? /^Bearer +(\S+)$/i.exec(headers.get("authorization") ?? "")?.[1];
    const holder = offered === undefined ? undefined : this.keys.holderOf(offered);
    // A closed tunnel's key is kept only for `--same-key`.
    const lapsed = holder?.kind === "tunnel" && liveEndpoints(this.runtime.store, "tunnel").length === 0;
    if (holder === undefined || lapsed) {
      const advice =
        "Send the current key as a Bearer token or in /mcp/<key>. `personal-mcp keys url` prints it.";
      return refusal(401, advice, { "www-authenticate": "Bearer" });
    }
    // The config can change while we run.
    if (objectionTo(this.runtime)) {
      return refusal(403, "The config now allows a folder too broad to serve over HTTP.");
    }

    const remote = !direct || holder.kind === "tunnel" || PROXY_HEADERS.some((name) => headers.has(name));
    return { principal: holder.principal, canAsk: !remote || http.trust_remote_answers };
  }
}
