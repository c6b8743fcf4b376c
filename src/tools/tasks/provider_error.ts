/** The many shapes of a provider's error, read into one. */
import * as z from "zod";
import { Failure } from "../../base/failure.ts";
import { isJsonObject } from "../../base/json.ts";

const MAX_MESSAGE_CHARS = 500;

/** A request that is larger than the provider takes at once, in its tokens. */
export interface TokenExcess {
  readonly limit: number;
  readonly requested: number;
}

interface Diagnosis {
  /** How long the provider asked us to wait. */
  readonly waitMs?: number;
  readonly excess?: TokenExcess;
  /** The provider does not have the model, or no longer has. */
  readonly noSuchModel?: boolean;
}

export class ProviderError extends Failure {
  constructor(
    message: string,
    /** The same request may succeed later. */
    readonly transient: boolean,
    readonly diagnosis: Diagnosis = {},
  ) {
    super("system", message);
  }
}

/** Local servers have their own words for `stop`. What to do about `length` depends on the reply. */
const GOOD_ENDING = /^(stop|tool_calls|function_call|length|end_turn|stop_sequence|eos|eos_token)$/;
/** DeepSeek's, Gemini's and OpenRouter's words for a reply that may go better next time. */
const PASSING_FAULT = /insufficient_system_resource|abort|malformed|unexpected_tool_call|error/;

/** Why a reply that ended in this way cannot be used. Only a known good ending can. */
export function endingError(finish: string, hasCalls: boolean): ProviderError | undefined {
  if (finish === "content_filter") {
    return new ProviderError("The provider's content filter stopped it.", false);
  }
  if (/_calls?$/.test(finish) && GOOD_ENDING.test(finish) && !hasCalls) {
    return new ProviderError("The reply announced a tool call and held none.", true);
  }
  if (GOOD_ENDING.test(finish)) return undefined;
  return new ProviderError(`The reply ended with "${finish.slice(0, 80)}".`, PASSING_FAULT.test(finish));
}

const NO_SUCH_MODEL =
  /model_not_found|no such model|(unknown|invalid|valid) model|model\b.*(not found|not exist|decommissioned|deprecated|retired|no longer)/i;

function excessIn(message: string): TokenExcess | undefined {
  const [, limit, requested] = /too large.*Limit (\d+), Requested (\d+)/is.exec(message) ?? [];
  return limit === undefined ? undefined : { limit: Number(limit), requested: Number(requested) };
}

const DETAIL = z.object({
  message: z.string().optional().catch(undefined),
  /** NVIDIA words its errors as RFC 9457 does. */
  detail: z.string().optional().catch(undefined),
  code: z.unknown().optional(),
  details: z.array(z.object({ retryDelay: z.string().optional() })).catch([]),
});

const ADVICE: Readonly<Record<number, string>> = {
  401: " The person should check the key.",
  402: " The account is out of credit.",
  404: " Check the model's id and the provider's base_url.",
};

/** Gemini wraps its error in an array; Ollama and LM Studio may give a bare string. */
function unwrap(body: unknown): unknown {
  if (Array.isArray(body)) return unwrap(body[0]);
  return isJsonObject(body) && body.error ? unwrap(body.error) : body;
}

/** Whether a body or stream event that came with status 200 reports a failure. */
export function holdsError(body: unknown): boolean {
  if (Array.isArray(body)) return holdsError(body[0]);
  return isJsonObject(body) && Boolean(body.error);
}

const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** "23s", "1m2.5s" or "250ms". */
function durationMs(text: string | undefined): number | undefined {
  const parts = [...text?.matchAll(/(\d+(?:\.\d+)?)(ms|s|m|h)/g) ?? []];
  if (parts.length === 0) return undefined;
  return parts.reduce((sum, [, number, unit]) => sum + Number(number) * (UNIT_MS[unit ?? ""] ?? 0), 0);
}

function retryAfterMs(header: string | null | undefined): number | undefined {
  if (!header) return undefined;
  const wait = Number.isNaN(Number(header)) ? Date.parse(header) - Date.now() : Number(header) * 1000;
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}

interface Answer {
  /** Left out for an error inside a 200. */
  readonly status?: number;
  readonly headers?: Headers;
  /** Runs before the message is shortened, which could leave half a key. */
  scrub(text: string): string;
}

export function providerError(body: unknown, { status, headers, scrub }: Answer): ProviderError {
  const error = unwrap(body);
  const detail = DETAIL.safeParse(error).data;
  const whole = typeof error === "string"
    ? error
    : detail?.message ?? detail?.detail ?? JSON.stringify(error) ?? "no reason given";
  const said = scrub(whole).slice(0, MAX_MESSAGE_CHARS).replace(/\s+/g, " ").trim();
  const code = status ?? (Number(detail?.code) || undefined);
  // With tool_use_failed, Groq reports a garbled tool call by the model as our own bad request.
  const transient = code === undefined || code === 408 || code === 429 || code >= 500 ||
    detail?.code === "tool_use_failed";
  const waitMs = retryAfterMs(headers?.get("retry-after")) ??
    durationMs(detail?.details.find((entry) => entry.retryDelay)?.retryDelay) ??
    durationMs(/(?:retry|try again) in ([\d.hms]+)/i.exec(said)?.[1]);
  const lead = code === undefined ? "The provider reported an error" : `The provider answered ${code}`;
  const noSuchModel = !transient &&
    (code === 404 || code === 410 || NO_SUCH_MODEL.test(`${detail?.code} ${said}`));
  const message = `${lead}: "${said}".${ADVICE[code ?? 0] ?? ""}`;
  return new ProviderError(message, transient, { waitMs, excess: excessIn(said), noSuchModel });
}
