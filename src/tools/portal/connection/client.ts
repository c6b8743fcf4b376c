/** HTTP to one portal: login, and retries that cannot apply a change twice. */
import { setTimeout as sleep } from "node:timers/promises";
import { Failure, type FailureKind } from "../../../base/failure.ts";
import { listAt, parseExactly, valueAt } from "../../../base/json.ts";
import { decodeText } from "../../../base/text.ts";
import { byteSize } from "../../../base/wording.ts";
import type { Config } from "../../../config/schema.ts";
import { httpClient } from "../../../platform/http_client.ts";
import { Breaker } from "./breaker.ts";
import type { Credentials } from "./setup.ts";

export type Query = Readonly<Record<string, string | number | boolean | readonly (string | number)[]>>;

export interface PortalRequest {
  readonly method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  readonly path: string;
  readonly query?: Query;
  readonly body?: unknown;
  /** A `read` is retried after any transient error, a `write` only if it was rejected unprocessed, `once` never. */
  readonly sending: "read" | "write" | "once";
  /** Runs before each retry, and stops it by throwing. */
  beforeRetry?(): Promise<void>;
  readonly signal?: AbortSignal;
}

export class PortalError extends Failure {
  /** `uncertain`: the portal may have carried the request out. */
  constructor(kind: FailureKind, message: string, readonly uncertain: boolean, readonly status?: number) {
    super(kind, message);
  }
}

interface Reply {
  readonly status: number;
  readonly headers: Headers;
  readonly text: string;
}

const FIRST_BACKOFF_MS = 250;
const LONGEST_BACKOFF_MS = 8000;
/** No retry starts later than this, so that a call ends before its client gives up. */
const PATIENCE_MS = 20_000;
const QUOTED_CHARACTERS = 500;

export class PortalClient {
  readonly breaker: Breaker;
  readonly #pooled = httpClient();
  /** When a pooled connection drops, `fetch` sends the request again by itself, also a POST. */
  readonly #unpooled = httpClient({ poolMaxIdlePerHost: 0 });
  #cookie: Promise<string> | undefined;

  constructor(private readonly credentials: Credentials, private readonly limits: Config["portal"]) {
    this.breaker = new Breaker(limits.breaker_failures, limits.breaker_seconds * 1000);
  }

  close(): void {
    this.#unpooled.close();
  }

  checkSize(body: unknown): void {
    const bytes = new Blob([JSON.stringify(body) ?? ""]).size;
    if (bytes <= this.limits.max_request_bytes) return;
    throw new Failure(
      "limit",
      `The request is ${byteSize(bytes)}, more than portal.max_request_bytes allows.`,
    );
  }

  async send(request: PortalRequest): Promise<unknown> {
    this.checkSize(request.body);
    this.breaker.admit();
    const session = this.#session();
    let reply = await this.#exchange(request, await session);
    if (reply.status === 401) {
      if (this.#cookie === session) this.#cookie = undefined;
      if (request.sending !== "once") {
        const cookie = await this.#session();
        await request.beforeRetry?.();
        reply = await this.#exchange(request, cookie);
      }
    }
    if (reply.status >= 300) throw this.#rejection(request, reply);
    try {
      return reply.text === "" ? undefined : parseExactly(reply.text);
    } catch {
      throw new PortalError(
        "system",
        `The portal's reply to ${request.path} is not JSON. Is the URL right?`,
        true,
      );
    }
  }

  /** Calls that start together share one login. */
  #session(): Promise<string> {
    return this.#cookie ??= this.#login().catch((error: Failure) => {
      this.#cookie = undefined;
      // The request that needed the login was never sent, so its outcome is not uncertain.
      throw new Failure(error.kind, `Cannot log in to ${this.credentials.origin}. ${error.message}`);
    });
  }

  async #login(): Promise<string> {
    const query = { api_key: this.credentials.apiKey, user_id: this.credentials.userId };
    const request: PortalRequest = { method: "GET", path: "/auth/login", query, sending: "read" };
    const reply = await this.#exchange(request, "");
    if (reply.status >= 400) throw this.#rejection(request, reply);
    return reply.headers.getSetCookie().map((cookie) => cookie.split(";")[0]).join("; ");
  }

  async #exchange(request: PortalRequest, cookie: string): Promise<Reply> {
    const giveUpAt = Date.now() + PATIENCE_MS;
    for (let attempt = 0;; attempt++) {
      const outcome = await this.#fetch(request, cookie);
      const wait = backoff(attempt, outcome);
      if (attempt >= this.limits.retries || Date.now() + wait > giveUpAt || !mayRepeat(request, outcome)) {
        this.breaker.record(!(outcome instanceof PortalError) && outcome.status < 500);
        if (outcome instanceof PortalError) throw outcome;
        return outcome;
      }
      await sleep(wait, undefined, { signal: request.signal });
      await request.beforeRetry?.();
    }
  }

  /** Returns a network error instead of throwing it, so that the caller can decide whether to retry. */
  async #fetch(request: PortalRequest, cookie: string): Promise<Reply | PortalError> {
    const url = new URL(request.path, this.credentials.origin);
    for (const [name, values] of Object.entries(request.query ?? {})) {
      for (const value of [values].flat()) url.searchParams.append(name, String(value));
    }
    const timeout = AbortSignal.timeout(this.limits.timeout_seconds * 1000);
    try {
      const response = await fetch(url, {
        method: request.method,
        headers: {
          "Accept": "application/json",
          "Content-Type": "application/json",
          "X-Api-Key": this.credentials.apiKey,
          ...cookie && { Cookie: cookie },
        },
        body: JSON.stringify(request.body),
        redirect: "manual",
        signal: AbortSignal.any([timeout, ...request.signal ? [request.signal] : []]),
        client: request.sending === "read" ? this.#pooled : this.#unpooled,
      });
      return { status: response.status, headers: response.headers, text: await this.#text(response) };
    } catch (error) {
      request.signal?.throwIfAborted();
      if (error instanceof Failure || error instanceof Deno.errors.NotCapable) throw error;
      // Deno's own message quotes the URL, which for a login holds the key.
      const cause = error instanceof Error ? `${error.cause ?? error.message}` : "";
      const unreached = /client error \(Connect\): (.*)$/.exec(cause)?.[1];
      const what = timeout.aborted
        ? `did not answer within ${this.limits.timeout_seconds} s`
        : unreached
        ? `cannot be reached (${this.#withoutKey(unreached)})`
        : "dropped the connection";
      return new PortalError("system", `The portal ${what}.`, unreached === undefined);
    }
  }

  async #text(response: Response): Promise<string> {
    const chunks: Uint8Array<ArrayBuffer>[] = [];
    let bytes = 0;
    for await (const chunk of response.body ?? []) {
      chunks.push(chunk);
      if ((bytes += chunk.length) > this.limits.max_reply_bytes) {
        throw new PortalError(
          "limit",
          "The portal's reply is larger than portal.max_reply_bytes allows.",
          true,
        );
      }
    }
    const text = decodeText(await new Blob(chunks).bytes());
    if (text === undefined && response.ok) {
      throw new PortalError("system", "The portal's reply is not UTF-8.", true);
    }
    return text ?? "";
  }

  #rejection({ method, path }: PortalRequest, { status, text }: Reply): PortalError {
    const said = this.#withoutKey(detailOf(text)).slice(0, QUOTED_CHARACTERS);
    const denied = status === 401 || status === 403;
    const advice = denied
      ? " Check the API key, the user ID and what that user may do."
      : status < 400
      ? " Redirects are not followed: check the URL."
      : "";
    return new PortalError(
      denied ? "config" : status >= 500 || status === 429 || status < 400 ? "system" : "input",
      `The portal answered ${method} ${path} with ${status}${
        said && `, saying ${JSON.stringify(said)}`
      }.${advice}`,
      status >= 500 || status < 400,
      status,
    );
  }

  #withoutKey(text: string): string {
    const { apiKey } = this.credentials;
    const spellings = [apiKey, encodeURIComponent(apiKey), `${new URLSearchParams({ "": apiKey })}`.slice(1)];
    return spellings.reduce((rest, spelling) => rest.replaceAll(spelling, "[the API key]"), text);
  }
}

function mayRepeat({ sending }: PortalRequest, outcome: Reply | PortalError): boolean {
  if (sending === "once") return false;
  if (outcome instanceof PortalError) return sending === "read" || !outcome.uncertain;
  const { status } = outcome;
  return status === 429 || status === 503 ||
    (sending === "read" && (status === 408 || status === 425 || status >= 500));
}

function backoff(attempt: number, outcome: Reply | PortalError): number {
  const asked = outcome instanceof PortalError ? "" : outcome.headers.get("Retry-After") ?? "";
  const askedMs = /^\d+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now();
  if (askedMs >= 0) return askedMs;
  return Math.min(LONGEST_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** attempt) * (0.5 + Math.random() / 2);
}

/** The reason in an error body. A 422 also echoes the input, which may be a password, so that is left out. */
function detailOf(text: string): string {
  let body: unknown;
  try {
    body = JSON.parse(text);
  } catch {
    return "";
  }
  const detail = valueAt(body, "detail");
  if (typeof detail === "string") return detail;
  return listAt(body, "detail").map((item) => `${listAt(item, "loc").join(".")}: ${valueAt(item, "msg")}`)
    .join("; ");
}
