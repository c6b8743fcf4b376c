/** One request to an OpenAI-compatible endpoint. The client library is heavy: import this file on first use. */
import OpenAI, { APIConnectionError, APIError } from "openai";
import { Stream } from "openai/streaming";
import * as z from "zod";
import { Failure } from "../../base/failure.ts";
import { byteSize } from "../../base/wording.ts";
import { MIB } from "../../config/sections/fields.ts";
import { httpClient } from "../../platform/http_client.ts";
import { NAME, VERSION } from "../../platform/self.ts";
import { isLoopback } from "../../policy/loopback.ts";
import { endingError, holdsError, ProviderError, providerError } from "./provider_error.ts";
import { type Model, type Provider, withoutKey } from "./providers.ts";
import { CHUNK, Reply } from "./reply.ts";

/** Room for 131,072 tokens at the 400 bytes or so that a stream spends on each. */
const MAX_RESPONSE_BYTES = 64 * MIB;

/** Listing models is quick, even where loading one for a first reply is slow. */
const LISTING_SECONDS = 20;
const CLIENT = httpClient();

/** `fetch` would send even a loopback request, and with it a local model's files, to a proxy in HTTP_PROXY. */
function directClient(url: URL): Deno.HttpClient | undefined {
  if (url.protocol !== "http:" || !isLoopback(url)) return undefined;
  const hostname = url.hostname.replace(/[[\]]/g, "");
  return Deno.createHttpClient({ proxy: { transport: "tcp", hostname, port: Number(url.port || 80) } });
}

/** One request and its response, watched for silence and for size. */
class Exchange implements Disposable {
  readonly client: OpenAI;
  readonly signal: AbortSignal;
  readonly #controller = new AbortController();
  readonly #direct: Deno.HttpClient | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #bytes = 0;
  #tail = "";

  constructor(private readonly provider: Provider, signal: AbortSignal) {
    this.signal = AbortSignal.any([signal, this.#controller.signal]);
    this.#direct = directClient(new URL(provider.base_url));
    this.client = new OpenAI({
      baseURL: provider.base_url,
      apiKey: "set by #fetch",
      maxRetries: 0,
      timeout: 2 * provider.stall_seconds * 1000,
      logLevel: "off",
      fetch: (url, init) => this.#fetch(url, init),
    });
    this.#expectMore();
  }

  /** The stream ended as a stream should. The library swallows that last event. */
  get sawDone(): boolean {
    return /data: ?\[DONE\]\s*$/.test(this.#tail);
  }

  error(body: unknown, answer?: { status?: number; headers?: Headers }): ProviderError {
    return providerError(body, { ...answer, scrub: (text) => withoutKey(text, this.provider) });
  }

  /** Words whatever the library, the network or a parser threw. */
  explain(error: unknown): unknown {
    if (this.signal.aborted) return this.signal.reason;
    if (error instanceof Failure) return error;
    const { base_url, name } = this.provider;
    if (error instanceof APIConnectionError) {
      const cause = error.cause instanceof Error && error.cause.cause instanceof Error
        ? error.cause.cause
        : error.cause;
      const why = cause instanceof Error ? cause.message.split(": ").at(-1) : error.message;
      return new ProviderError(`Cannot reach ${name} at ${base_url}: ${why}.`, true);
    }
    if (error instanceof APIError) return this.error({ error: error.error ?? error.message }, error);
    if (error instanceof SyntaxError || error instanceof z.ZodError) {
      return new ProviderError(`${base_url} did not answer in the OpenAI format. Check the base_url.`, false);
    }
    return new ProviderError("The connection broke during the reply.", true);
  }

  [Symbol.dispose](): void {
    clearTimeout(this.#timer);
    this.#controller.abort();
    this.#direct?.close();
  }

  async #fetch(url: string | URL | Request, init?: RequestInit): Promise<Response> {
    // Our headers only: the library adds what OPENAI_* variables hold, which is not for this provider.
    const headers = new Headers({ "content-type": "application/json", "user-agent": `${NAME}/${VERSION}` });
    if (this.provider.key !== undefined) headers.set("authorization", `Bearer ${this.provider.key}`);
    // The person approved this address, and no other that it may point to.
    const response = await fetch(url, {
      ...init,
      headers,
      signal: this.signal,
      client: this.#direct ?? CLIENT,
      redirect: "manual",
    });
    const watch = new TransformStream<Uint8Array, Uint8Array>({
      transform: (bytes, output) => {
        this.#received(bytes);
        output.enqueue(bytes);
      },
    });
    // Deno forgets the signal given to fetch once `response` has been garbage-collected.
    return new Response(response.body?.pipeThrough(watch, { signal: this.signal }), response);
  }

  #received(bytes: Uint8Array): void {
    this.#tail = (this.#tail + String.fromCharCode(...bytes.subarray(-32))).slice(-32);
    if ((this.#bytes += bytes.length) > MAX_RESPONSE_BYTES) {
      this.#controller.abort(
        new ProviderError(`The reply grew past ${byteSize(MAX_RESPONSE_BYTES)}.`, false),
      );
    }
    this.#expectMore();
  }

  #expectMore(): void {
    clearTimeout(this.#timer);
    if (this.signal.aborted) return;
    const seconds = this.provider.stall_seconds;
    const stalled = () => new ProviderError(`The provider stalled: it sent nothing for ${seconds} s.`, true);
    this.#timer = setTimeout(() => this.#controller.abort(stalled()), seconds * 1000);
  }
}

async function exchanging<T>(
  provider: Provider,
  signal: AbortSignal,
  work: (exchange: Exchange) => Promise<T>,
): Promise<T> {
  using exchange = new Exchange(provider, signal);
  try {
    return await work(exchange);
  } catch (error) {
    throw exchange.explain(error);
  }
}

/** Throws a ProviderError, or the signal's reason. */
export function complete(provider: Provider, request: object, signal: AbortSignal): Promise<Reply> {
  return exchanging(provider, signal, async (exchange) => {
    const body = { ...request, stream: true, stream_options: { include_usage: true } };
    const response = await exchange.client.post("/chat/completions", { body }).asResponse();
    const streamed = response.headers.get("content-type")?.includes("text/event-stream");
    const events = streamed
      ? Stream.fromSSEResponse<unknown>(response, new AbortController(), exchange.client)
      : [await response.json()];
    const reply = new Reply();
    for await (const event of events) {
      if (holdsError(event)) throw exchange.error(event);
      const chunk = CHUNK.parse(event);
      const [choice] = chunk.choices ?? [];
      if (choice?.error || choice?.finish_reason === "error") throw exchange.error(choice.error ?? undefined);
      reply.add(chunk);
    }
    exchange.signal.throwIfAborted();
    const whole = streamed ? exchange.sawDone : reply.content !== "" || reply.calls.length > 0;
    if (reply.finish === undefined && !whole) {
      throw new ProviderError("The reply broke off before its end.", true);
    }
    const fault = endingError(reply.finish ?? "stop", reply.calls.length > 0);
    if (fault) throw fault;
    return reply;
  });
}

/** All but the id are OpenRouter's and Groq's additions. */
const LISTED_MODEL = z.object({
  id: z.string(),
  context_length: z.number().optional().catch(undefined),
  context_window: z.number().optional().catch(undefined),
  supported_parameters: z.array(z.string()).optional().catch(undefined),
  architecture: z.object({ input_modalities: z.array(z.string()) }).optional().catch(undefined),
});
const MODEL_LIST = z.object({ data: z.array(LISTED_MODEL).nullable() });

export function offeredModels(provider: Provider, signal: AbortSignal): Promise<Model[]> {
  const stall_seconds = Math.min(provider.stall_seconds, LISTING_SECONDS);
  return exchanging({ ...provider, stall_seconds }, signal, async (exchange) => {
    const body = await (await exchange.client.get("/models").asResponse()).json();
    if (holdsError(body)) throw exchange.error(body);
    return MODEL_LIST.parse(body).data?.map((model) => ({
      id: withoutKey(model.id, provider),
      context_window: model.context_length ?? model.context_window,
      tools: model.supported_parameters?.includes("tools"),
      images: model.architecture?.input_modalities.includes("image"),
    })) ?? [];
  });
}
