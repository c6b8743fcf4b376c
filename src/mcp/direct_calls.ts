/**
 * Takes plain tool calls from standard input straight to the gate. The SDK would check each against several
 * schemas, which takes a fifth of a small read's time. It still gets every other message, and every odd call.
 */
import { ProtocolErrorCode, type RequestId, type Server, type Transport } from "@modelcontextprotocol/server";
import { asFailure } from "../base/failure.ts";
import { isJsonObject, type JsonObject } from "../base/json.ts";
import type { Runtime } from "../gate/runtime.ts";
import type { RequestContext } from "./request_context.ts";
import { callTool, STARTER } from "./tool_call.ts";

export interface PlainCall {
  readonly id: RequestId;
  readonly params: { readonly name: string; readonly arguments?: JsonObject; readonly _meta?: JsonObject };
}

const isId = (value: unknown): boolean => typeof value === "string" || Number.isSafeInteger(value);

/** Keys under the protocol's own prefix change what a call means. */
function isPlainMeta(meta: unknown): boolean {
  return isJsonObject(meta) && (meta.progressToken === undefined || isId(meta.progressToken)) &&
    !Object.keys(meta).some((key) => key.startsWith("io.modelcontextprotocol/"));
}

export function isPlainCall(message: unknown): message is PlainCall {
  if (!isJsonObject(message) || message.method !== "tools/call" || !isJsonObject(message.params)) {
    return false;
  }
  const { name, arguments: given = {}, _meta, ...others } = message.params;
  return message.jsonrpc === "2.0" && isId(message.id) && Object.keys(message).length === 4 &&
    typeof name === "string" && isJsonObject(given) && (_meta === undefined || isPlainMeta(_meta)) &&
    Object.keys(others).length === 0;
}

/** For one connection, of a revision before 2026-07-28. */
export class DirectCalls {
  readonly #running = new Map<unknown, AbortController>();

  constructor(
    private readonly server: Server,
    private readonly runtime: Runtime,
    private readonly transport: Transport,
  ) {}

  /** Until the SDK has greeted the client, a call waits its turn there. */
  get isReady(): boolean {
    return this.server.getClientVersion() !== undefined;
  }

  async answer({ id, params }: PlainCall): Promise<void> {
    const { server, runtime } = this;
    const cancellation = new AbortController();
    const { signal } = cancellation;
    this.#running.set(id, cancellation);
    const mcpReq: RequestContext["mcpReq"] = {
      _meta: params._meta,
      signal,
      requestState: () => undefined,
      notify: (notification) => server.notification(notification),
      send: server.request.bind(server),
    };
    let outcome;
    try {
      outcome = { result: await callTool(params, { mcpReq }, { server, runtime, ...STARTER }) };
    } catch (error) {
      outcome = { error: { code: ProtocolErrorCode.InternalError, message: asFailure(error).message } };
    }
    if (this.#running.get(id) === cancellation) this.#running.delete(id);
    if (!signal.aborted) await this.transport.send({ jsonrpc: "2.0", id, ...outcome });
  }

  cancel(id: unknown): void {
    this.#running.get(id)?.abort();
  }

  close(): void {
    for (const cancellation of this.#running.values()) cancellation.abort();
  }
}
