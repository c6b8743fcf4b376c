/** The messages that each request repeats, kept within what the provider has shown that it takes. */
import type { TokenExcess } from "./provider_error.ts";

export const CHARS_PER_TOKEN = 4;
/** Of a provider's limit on one request, the shares for the messages with the tools, and for the reply. */
const PROMPT_SHARE = 0.7;
const REPLY_SHARE = 0.25;
/** The room holds at least this many results. */
const RESULTS_IN_ROOM = 4;
const MIN_RESULT_BYTES = 4000;
const DROPPED = "[This result was dropped to fit the provider's limit. If you need it, call the tool again.]";

export interface Message {
  readonly role: "system" | "user" | "assistant" | "tool";
  content: string;
  readonly [field: string]: unknown;
}

export class Transcript {
  /** In characters of JSON. Unlimited until the provider refuses a request as too large. */
  #room = Infinity;

  constructor(
    readonly messages: Message[],
    private readonly tools: readonly object[],
    /** The limit on a reply, which Groq counts as part of the request. */
    public maxTokens: number | undefined,
  ) {}

  /** How long a tool's result may be. The tools page what is longer. */
  get resultBytes(): number {
    return Math.max(MIN_RESULT_BYTES, Math.floor(this.#room / RESULTS_IN_ROOM));
  }

  /** Takes a refusal into account. False if that leaves the request as it was. */
  narrow({ limit, requested }: TokenExcess): boolean {
    const [size, maxTokens] = [this.#size, this.maxTokens];
    const promptTokens = requested - (maxTokens ?? 0);
    const charsPerToken = Math.min(CHARS_PER_TOKEN, size / Math.max(1, promptTokens));
    this.#room = Math.min(this.#room * PROMPT_SHARE, limit * PROMPT_SHARE * charsPerToken);
    this.maxTokens &&= Math.min(this.maxTokens, Math.ceil(limit * REPLY_SHARE));
    this.fit();
    return this.#size < size || this.maxTokens !== maxTokens;
  }

  /** Drops tool results, oldest first, until the rest fits. */
  fit(): void {
    let excess = this.#room === Infinity ? 0 : this.#size - this.#room;
    for (const message of this.messages) {
      if (excess <= 0) return;
      if (message.role !== "tool" || message.content.length <= DROPPED.length) continue;
      excess -= JSON.stringify(message.content).length - DROPPED.length;
      message.content = DROPPED;
    }
  }

  get #size(): number {
    return JSON.stringify([this.messages, this.tools]).length;
  }
}
