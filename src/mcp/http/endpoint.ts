/** Takes an admitted request through the limits, to the side of the SDK that speaks its client's revision. */
import {
  type AuthInfo,
  createMcpHandler,
  isLegacyRequest,
  type McpHttpHandler,
  ProtocolErrorCode,
  readRequestBody,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { orUndefined } from "../../base/failure.ts";
import { isJsonObject } from "../../base/json.ts";
import { byteSize } from "../../base/wording.ts";
import type { Runtime } from "../../gate/runtime.ts";
import { isTooDeep, MAX_MESSAGE_DEPTH } from "../message_limits.ts";
import { createMcpServer, type McpOptions } from "../server.ts";
import type { Identity } from "../tool_call.ts";
import { Admission } from "./admission.ts";
import { refusal, tooBusy } from "./refusal.ts";
import { Sessions } from "./sessions.ts";

/** Enough for a cancellation or the answer to a form. */
const SMALL_BODY_BYTES = 16_384;
const MAY_ANSWER = "answer";

const authInfoOf = ({ principal, canAsk }: Identity): AuthInfo => ({
  token: "",
  clientId: principal,
  scopes: canAsk ? [MAY_ANSWER] : [],
});

function callerOf({ http }: ServerContext): Identity {
  if (http?.authInfo === undefined) throw new Error("A request reached a tool without passing admission.");
  return { principal: http.authInfo.clientId, canAsk: http.authInfo.scopes.includes(MAY_ANSWER) };
}

/** Answers and cancellations end work, and a subscription only waits: the limit must not hold them up. */
function startsWork(message: unknown): boolean {
  if (!isJsonObject(message)) return true;
  return "id" in message && "method" in message && message.method !== "subscriptions/listen";
}

/** Undefined if it is too large. A body of known length is read in one go, which is quicker than a stream. */
async function bodyOf(request: Request, maxBytes: number): Promise<string | undefined> {
  const length = request.headers.has("transfer-encoding") ? null : request.headers.get("content-length");
  if (length !== null && Number(length) <= maxBytes) return await request.text();
  const body = await readRequestBody(request, maxBytes);
  return body.tooLarge ? undefined : body.text;
}

export class McpEndpoint {
  readonly #runtime: Runtime;
  readonly #admission: Admission;
  readonly #modern: McpHttpHandler;
  readonly #sessions: Sessions;
  #inProgress = 0;

  constructor(options: McpOptions, port: number) {
    const { runtime } = options;
    const newServer = () => createMcpServer({ ...options, callerOf });
    this.#runtime = runtime;
    this.#admission = new Admission(runtime, port);
    this.#sessions = new Sessions(runtime, this.#admission.keys, newServer);
    this.#modern = createMcpHandler(newServer, {
      legacy: "reject",
      maxSubscriptions: runtime.settings.config.http.max_sessions,
    });
  }

  async handle(request: Request, completed: Promise<void>): Promise<Response> {
    const identity = this.#admission.admit(request);
    if (identity instanceof Response) return identity;
    const parsedBody = request.method === "POST" ? await this.#read(request, completed) : undefined;
    if (parsedBody instanceof Response) return parsedBody;
    const authInfo = authInfoOf(identity);
    return await isLegacyRequest(request, parsedBody)
      ? this.#sessions.handle({ request, parsedBody, identity, authInfo, completed })
      : this.#modern.fetch(request, { parsedBody, authInfo });
  }

  toolsChanged(): void {
    this.#modern.notify.toolsChanged();
    this.#sessions.toolsChanged();
  }

  async close(): Promise<void> {
    await Promise.all([this.#modern.close(), this.#sessions.close()]);
  }

  /** The parsed body, or the Response that refuses it. It counts against the limit before the body is read. */
  async #read(request: Request, completed: Promise<void>): Promise<unknown> {
    const { max_body_bytes, max_concurrent_requests } = this.#runtime.settings.config.http;
    const busy = () =>
      tooBusy(
        `The limit is ${max_concurrent_requests} requests at once (http.max_concurrent_requests). Try again.`,
      );
    const release = this.#holdPlaces(1, completed);
    const text = await bodyOf(request, release ? max_body_bytes : Math.min(SMALL_BODY_BYTES, max_body_bytes));
    if (text === undefined) {
      return release
        ? refusal(413, `The request is over ${byteSize(max_body_bytes)} (http.max_body_bytes).`)
        : busy();
    }
    const message: unknown = orUndefined(() => JSON.parse(text));
    if (message === undefined) {
      return refusal(400, "The request is not JSON.", undefined, ProtocolErrorCode.ParseError);
    }
    if (isTooDeep(message)) {
      const reason = `The request is nested more than ${MAX_MESSAGE_DEPTH} deep.`;
      return refusal(400, reason, undefined, ProtocolErrorCode.InvalidRequest);
    }
    release?.();
    // Each request of a batch counts.
    const places = [message].flat().filter(startsWork).length;
    return places === 0 || this.#holdPlaces(places, completed) ? message : busy();
  }

  /** Returns the function that releases the slots early, or undefined if none are free. */
  #holdPlaces(places: number, completed: Promise<void>): (() => void) | undefined {
    if (this.#inProgress + places > this.#runtime.settings.config.http.max_concurrent_requests) {
      return undefined;
    }
    let held = places;
    this.#inProgress += places;
    const release = () => {
      this.#inProgress -= held;
      held = 0;
    };
    completed.then(release);
    return release;
  }
}
