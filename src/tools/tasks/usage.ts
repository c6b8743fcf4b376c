import * as z from "zod";
import type { Price, Tokens } from "./records.ts";

const amount = z.number().min(0).catch(0);
const details = <Name extends string>(name: Name) =>
  z.object({ [name]: amount } as Record<Name, typeof amount>).optional().catch(undefined);

const USAGE = z.object({
  prompt_tokens: amount,
  completion_tokens: amount,
  total_tokens: amount,
  prompt_cache_hit_tokens: amount,
  prompt_tokens_details: details("cached_tokens"),
  completion_tokens_details: details("reasoning_tokens"),
});

/** The counts of one reply, or null if the provider gave none. */
export function tokensIn(reported: unknown): Tokens | null {
  const { data: usage } = USAGE.safeParse(reported);
  if (usage === undefined) return null;
  const input = usage.prompt_tokens;
  // Gemini counts thinking in the total only.
  const output = Math.max(usage.completion_tokens, usage.total_tokens - input);
  if (input + output === 0) return null;
  return {
    input,
    output,
    total: input + output,
    cache_read: usage.prompt_tokens_details?.cached_tokens || usage.prompt_cache_hit_tokens,
    reasoning: usage.completion_tokens_details?.reasoning_tokens ?? 0,
  };
}

export function addTokens(a: Tokens | null, b: Tokens | null): Tokens | null {
  if (a === null || b === null) return a ?? b;
  return {
    input: a.input + b.input,
    output: a.output + b.output,
    total: a.total + b.total,
    cache_read: a.cache_read + b.cache_read,
    reasoning: a.reasoning + b.reasoning,
  };
}

/** Only from a price that the person declared, and with no discount for cached tokens. */
export function costOf(
  tokens: Tokens | null,
  price: Price | undefined,
): { currency: string; input: number; output: number; total: number } | null {
  if (tokens === null || price === undefined) return null;
  const input = Math.round(tokens.input * price.input_per_million);
  const output = Math.round(tokens.output * price.output_per_million);
  return {
    currency: price.currency,
    input: input / 1e6,
    output: output / 1e6,
    total: (input + output) / 1e6,
  };
}
