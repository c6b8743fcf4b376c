/** The many shapes of a provider's error, read into one. */
import * as z from "zod";
import { Failure } from "../../base/failure.ts";
import { isJsonObject } from "../../base/json.ts";

const MAX_MESSAGE_CHARS = 500;

export class ProviderError extends Failure {
  constructor(
    message: string,
    /** The same request may succeed later. */
    readonly transient: boolean,
    /** How long the provider asked us to wait. */
    readonly waitMs?: number,
  ) {
    super("system", message);
  }
}

const DETAIL = z.object({
  message: z.string().optional().catch(undefined),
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
    : detail?.message ?? JSON.stringify(error) ?? "no reason given";
  const said = scrub(whole).slice(0, MAX_MESSAGE_CHARS).replace(/\s+/g, " ").trim();
  const code = status ?? (Number(detail?.code) || undefined);
  // With tool_use_failed, Groq reports a garbled tool call by the model as our own bad request.
  const transient = code === undefined || code === 408 || code === 429 || code >= 500 ||
    detail?.code === "tool_use_failed";
  const waitMs = retryAfterMs(headers?.get("retry-after")) ??
    durationMs(detail?.details.find((entry) => entry.retryDelay)?.retryDelay) ??
    durationMs(/(?:retry|try again) in ([\d.hms]+)/i.exec(said)?.[1]);
  const lead = code === undefined ? "The provider reported an error" : `The provider answered ${code}`;
  return new ProviderError(`${lead}: "${said}".${ADVICE[code ?? 0] ?? ""}`, transient, waitMs);
}
