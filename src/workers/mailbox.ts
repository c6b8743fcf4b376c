/**
 * Hands a brief job to a worker, and its reply back, through shared memory. A message would wake each thread's
 * event loop, which takes longer than reading a small file does.
 */
import type { JobReply, JobRequest } from "./job.ts";

/** Shared memory is copied byte by byte unless it is aligned. */
const HEADER_BYTES = 64;
const CAPACITY = 256 * 1024;
/** How long the main thread stands still for a reply. A later one comes as a message. */
const REPLY_MS = 3;
/** How long a worker listens for its next request. Its timers cannot fire meanwhile. */
const LISTEN_MS = 30_000;

/** The cells of the header. */
const enum Cell {
  Request,
  Reply,
  Size,
}

const enum Request {
  None,
  Here,
  /** The next one is a message. */
  Elsewhere,
  /** The worker has stopped listening. */
  NotAwaited,
}

const enum Reply {
  NotAwaited,
  Awaited,
  Here,
}

interface Serializer {
  serialize(value: unknown): Uint8Array;
  deserialize(bytes: Uint8Array): unknown;
}

/** What `postMessage` itself uses. `node:v8` does the same in twice the time, and loads Node's streams. */
const { serialize, deserialize }: Serializer = Reflect.get(Deno, Reflect.get(Deno, "internal")).core;

/** The main thread and the worker each have one, on the same memory. */
export class Mailbox {
  readonly #cells: Int32Array;
  readonly #bytes: Uint8Array;

  constructor(readonly memory = new SharedArrayBuffer(HEADER_BYTES + CAPACITY)) {
    this.#cells = new Int32Array(memory, 0, HEADER_BYTES / 4);
    this.#bytes = new Uint8Array(memory, HEADER_BYTES);
  }

  /** Main thread: call it before sending the request whose reply `takeReply` will wait for. */
  expectReply(): void {
    Atomics.store(this.#cells, Cell.Reply, Reply.Awaited);
  }

  /** Main thread, to a worker that was listening. If this gives false, the worker turns to its messages. */
  putRequest(request?: JobRequest): boolean {
    const fits = request !== undefined && this.#write(request);
    const state = fits ? Request.Here : Request.Elsewhere;
    const isInTime = Atomics.compareExchange(this.#cells, Cell.Request, Request.None, state) === Request.None;
    if (isInTime) Atomics.notify(this.#cells, Cell.Request);
    else Atomics.store(this.#cells, Cell.Request, Request.None);
    return isInTime && fits;
  }

  /** Main thread: undefined if the reply will come as a message. Otherwise the worker is now listening. */
  takeReply(): JobReply | undefined {
    // This ends once the cell has changed or time is up. A wake-up alone may be a late one for the last job.
    while (Atomics.wait(this.#cells, Cell.Reply, Reply.Awaited, REPLY_MS) === "ok");
    const state = Atomics.exchange(this.#cells, Cell.Reply, Reply.NotAwaited);
    return state === Reply.Here ? this.#read() as JobReply : undefined;
  }

  /** Worker: false if the reply must be sent as a message. Otherwise `takeRequest` must follow. */
  putReply(reply: JobReply | undefined): boolean {
    if (Atomics.load(this.#cells, Cell.Reply) !== Reply.Awaited) return false;
    const state = reply !== undefined && this.#write(reply) ? Reply.Here : Reply.NotAwaited;
    const isInTime = Atomics.compareExchange(this.#cells, Cell.Reply, Reply.Awaited, state) === Reply.Awaited;
    Atomics.notify(this.#cells, Cell.Reply);
    return isInTime && state === Reply.Here;
  }

  /** Worker: blocks until the next request. Undefined if that will come as a message. */
  takeRequest(ms = LISTEN_MS): JobRequest | undefined {
    while (Atomics.wait(this.#cells, Cell.Request, Request.None, ms) === "ok");
    const state = Atomics.compareExchange(this.#cells, Cell.Request, Request.None, Request.NotAwaited);
    if (state !== Request.None) Atomics.store(this.#cells, Cell.Request, Request.None);
    return state === Request.Here ? this.#read() as JobRequest : undefined;
  }

  #write(value: unknown): boolean {
    const bytes = serialize(value);
    if (bytes.length > CAPACITY) return false;
    this.#bytes.set(bytes);
    this.#cells[Cell.Size] = bytes.length;
    return true;
  }

  #read(): unknown {
    return deserialize(this.#bytes.slice(0, this.#cells[Cell.Size]));
  }
}
