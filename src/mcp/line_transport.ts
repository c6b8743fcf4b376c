import { Buffer } from "node:buffer";
import {
  type JSONRPCMessage,
  parseJSONRPCMessage,
  ProtocolErrorCode,
  type Transport,
} from "@modelcontextprotocol/server";
import { orUndefined } from "../base/failure.ts";
import { isJsonObject } from "../base/json.ts";
import { decodeLossy, decodeText } from "../base/text.ts";
import { sleepSync } from "../base/timers.ts";
import { byteSize } from "../base/wording.ts";
import { type DirectCalls, isPlainCall } from "./direct_calls.ts";
import { isTooDeep, MAX_MESSAGE_BYTES, MAX_MESSAGE_DEPTH } from "./message_limits.ts";

const ENCODER = new TextEncoder();
const NEWLINE = 10;
const READ_BYTES = 256 * 1024;
/** A script may pipe in its requests and close at once. Anything slower than this is cancelled. */
const LAST_ANSWERS_MS = 1500;
const EDGE_BYTES = 200;
const ID = String.raw`"id"\s*:\s*(\d+|"[\w.:-]*")`;
/** SDKs put the id among the first or the last plain members of a request. */
const ID_AT_START = new RegExp(String.raw`^\s*\{[^{]*?${ID}`);
const ID_AT_END = new RegExp(String.raw`${ID}[^{}]*\}\s*$`);

/**
 * JSON-RPC lines on standard input and output. The SDK's own transport hangs up on an oversized line and
 * ignores a malformed one; this one answers both with an error and goes on.
 */
export class LineTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onerror?: (error: Error) => void;
  onclose?: () => void;
  direct?: DirectCalls;
  readonly #ended = Promise.withResolvers<void>();
  /** Resolves when the client has gone. */
  readonly ended = this.#ended.promise;
  #parts: Uint8Array[] = [];
  #size = 0;
  readonly #unanswered = new Set<unknown>();
  #inputEnded = false;

  start(): Promise<void> {
    this.#read().catch((error) => this.onerror?.(error)).finally(() => this.#closeWhenAnswered());
    return Promise.resolve();
  }

  send(message: JSONRPCMessage): Promise<void> {
    const line = ENCODER.encode(`${JSON.stringify(message)}\n`);
    for (let sent = 0; sent < line.length;) {
      try {
        sent += Deno.stdout.writeSync(line.subarray(sent));
      } catch (error) {
        if (!(error instanceof Deno.errors.WouldBlock)) return this.close();
        // The client gave us a non-blocking pipe and has not caught up yet.
        sleepSync(1);
      }
    }
    if (!("method" in message)) this.#unanswered.delete(message.id);
    return this.#inputEnded && this.#unanswered.size === 0 ? this.close() : Promise.resolve();
  }

  close(): Promise<void> {
    const { onclose } = this;
    this.onclose = undefined;
    this.direct?.close();
    onclose?.();
    this.#ended.resolve();
    return this.ended;
  }

  /** Not process.stdin: loading Node's streams is a tenth of our start-up. */
  async #read(): Promise<void> {
    const buffer = new Uint8Array(READ_BYTES);
    for (let size; (size = await Deno.stdin.read(buffer)) !== null;) {
      this.#receive(buffer.subarray(0, size));
      // Starting the next read wakes a thread, which a quick answer need not wait for.
      if (this.#size === 0) await new Promise(setImmediate);
    }
  }

  #closeWhenAnswered(): void {
    this.#finishLine();
    this.#inputEnded = true;
    setTimeout(() => this.close(), this.#unanswered.size === 0 ? 0 : LAST_ANSWERS_MS);
  }

  #receive(chunk: Uint8Array): void {
    for (let start = 0; start < chunk.length;) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline < 0 ? chunk.length : newline;
      this.#size += end - start;
      // The next read overwrites the chunk.
      this.#parts.push(newline < 0 ? chunk.slice(start) : chunk.subarray(start, end));
      // Of an oversized line only the ends are kept, to find its id.
      if (this.#size > MAX_MESSAGE_BYTES) this.#parts.splice(1, this.#parts.length - 3);
      if (newline >= 0) this.#finishLine();
      start = end + 1;
    }
  }

  #finishLine(): void {
    const line = this.#parts.length === 1 && this.#parts[0] || Buffer.concat(this.#parts);
    const size = this.#size;
    this.#parts = [];
    this.#size = 0;
    if (size > MAX_MESSAGE_BYTES) {
      const id = ID_AT_START.exec(decodeLossy(line.subarray(0, EDGE_BYTES))) ??
        ID_AT_END.exec(decodeLossy(line.subarray(-EDGE_BYTES)));
      const reason = `The message is larger than ${byteSize(MAX_MESSAGE_BYTES)}. Send less at once.`;
      return this.#refuse(id?.[1]?.startsWith('"') ? id[1].slice(1, -1) : id && Number(id[1]), reason);
    }
    const text = decodeText(line);
    if (text?.trim() === "") return;
    const value: unknown = orUndefined(() => JSON.parse(text ?? ""));
    if (value === undefined) {
      return this.#refuse(null, "The message is not JSON in UTF-8.", ProtocolErrorCode.ParseError);
    }
    const id = isJsonObject(value) && "method" in value ? value.id : null;
    if (isTooDeep(value)) {
      return this.#refuse(id, `The message is nested more than ${MAX_MESSAGE_DEPTH} deep.`);
    }
    if (this.direct?.isReady && isPlainCall(value)) {
      this.#unanswered.add(value.id);
      return void this.direct.answer(value);
    }
    const message = orUndefined(() => parseJSONRPCMessage(value));
    if (message === undefined) {
      return this.#refuse(id, "The message is not a JSON-RPC 2.0 request, response or notification.");
    }
    if ("method" in message) {
      if ("id" in message) this.#unanswered.add(message.id);
      else if (message.method === "notifications/cancelled") {
        this.#unanswered.delete(message.params?.requestId);
        this.direct?.cancel(message.params?.requestId);
      }
    }
    this.onmessage?.(message);
  }

  #refuse(id: unknown, message: string, code = ProtocolErrorCode.InvalidRequest): void {
    const known = typeof id === "string" || typeof id === "number";
    this.send({ jsonrpc: "2.0", id: known ? id : undefined, error: { code, message } });
  }
}
