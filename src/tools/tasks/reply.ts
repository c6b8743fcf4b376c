/** Puts a model's reply together from the pieces of a stream. */
import * as z from "zod";
import type { Tokens } from "./records.ts";
import { tokensIn } from "./usage.ts";

const text = z.string().nullish();

const REASONING_BLOCK = z.looseObject({ type: text, index: z.number().nullish(), text, summary: text });
type ReasoningBlock = z.output<typeof REASONING_BLOCK>;

const CALL_PIECE = z.object({
  index: z.number().nullish(),
  id: text,
  // Some servers send the arguments parsed.
  function: z.object({ name: text, arguments: z.unknown().optional() }).nullish(),
  extra_content: z.unknown().optional(),
});

const DELTA = z.object({
  content: z.union([text, z.array(z.object({ text }))]),
  refusal: text,
  reasoning: text,
  reasoning_content: text,
  reasoning_details: z.array(REASONING_BLOCK).nullish(),
  extra_content: z.unknown().optional(),
  tool_calls: z.array(CALL_PIECE).nullish(),
});

/** An event of a stream, or a whole reply from a server that does not stream. */
export const CHUNK = z.object({
  choices: z.array(
    z.object({
      delta: DELTA.nullish(),
      message: DELTA.nullish(),
      finish_reason: text,
      error: z.unknown().optional(),
    }),
  ).nullish(),
  usage: z.unknown().optional(),
});

export interface ToolCall {
  id: string;
  readonly type: "function";
  readonly function: { name: string; arguments: string };
  /** Gemini's thought signature, which must go back untouched. */
  extra_content?: unknown;
}

/** Only the fields that the provider sent, under its own names, empty ones included. */
export interface Reasoning {
  reasoning?: string;
  reasoning_content?: string;
  reasoning_details?: ReasoningBlock[];
  extra_content?: unknown;
}

export class Reply {
  content = "";
  readonly reasoning: Reasoning = {};
  readonly calls: ToolCall[] = [];
  finish: string | undefined;
  tokens: Tokens | null = null;
  readonly #callAt = new Map<number, ToolCall>();

  add({ choices, usage }: z.output<typeof CHUNK>): void {
    this.tokens = tokensIn(usage) ?? this.tokens;
    const [choice] = choices ?? [];
    this.finish = choice?.finish_reason?.toLowerCase() || this.finish;
    const delta = choice?.delta ?? choice?.message;
    if (!delta) return;
    const { content, refusal } = delta;
    this.content += Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : content ?? "";
    this.content += refusal ?? "";
    for (const field of ["reasoning", "reasoning_content"] as const) {
      if (typeof delta[field] === "string") {
        this.reasoning[field] = (this.reasoning[field] ?? "") + delta[field];
      }
    }
    if (delta.extra_content) this.reasoning.extra_content = delta.extra_content;
    for (const block of delta.reasoning_details ?? []) this.#addReasoningBlock(block);
    for (const piece of delta.tool_calls ?? []) this.#addCallPiece(piece);
  }

  /** Text and summaries arrive in fragments, with the signature last. Encrypted blocks arrive whole. */
  #addReasoningBlock(block: ReasoningBlock): void {
    const blocks = this.reasoning.reasoning_details ??= [];
    const last = blocks.at(-1);
    const field = block.type === "reasoning.text" ? "text" : block.type === "reasoning.summary" && "summary";
    if (!field || !last || last.type !== block.type || last.index !== block.index || last.signature) {
      blocks.push({ ...block });
      return;
    }
    const given = Object.entries(block).filter(([, value]) => value !== null && value !== "");
    Object.assign(last, Object.fromEntries(given), { [field]: (last[field] ?? "") + (block[field] ?? "") });
  }

  #addCallPiece({ index, id, function: part, extra_content }: z.output<typeof CALL_PIECE>): void {
    // Gemini sends each call whole and with no index; some servers give every call index 0.
    const open = typeof index === "number"
      ? this.#callAt.get(index)
      : part?.name
      ? undefined
      : this.calls.at(-1);
    const written = part?.arguments ?? "";
    const fragment = typeof written === "string" ? written : JSON.stringify(written);
    // Without ids to compare, only the arguments tell: in one JSON object, `{` follows `}` only inside a string.
    const isAnother = id && open?.id
      ? open.id !== id
      : fragment.startsWith("{") && open?.function.arguments.endsWith("}");
    let call = part?.name && isAnother ? undefined : open;
    if (call === undefined) {
      this.calls.push(call = { id: "", type: "function", function: { name: "", arguments: "" } });
      if (typeof index === "number") this.#callAt.set(index, call);
    }
    call.id ||= id ?? "";
    call.function.name ||= part?.name ?? "";
    call.function.arguments += fragment;
    if (extra_content) call.extra_content = extra_content;
  }
}
