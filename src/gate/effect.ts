import { asFailure, type Failure } from "../base/failure.ts";
import type { Call } from "./call.ts";

/** Each kind has its own rate limit. */
export type EffectKind = "read" | "write" | "delete" | "command" | "remote";

/**
 * Something that a call's arguments imply. The gate runs `check`, which throws a Failure if the policy
 * objects, and hands the tool the result in place of the effect. Tools never check anything themselves.
 */
export class Effect<T> {
  constructor(readonly kind: EffectKind, readonly check: (call: Call) => T | Promise<T>) {}

  /** For one entry among many: the tool gets the Failure, and the other entries go on. */
  orFailure(): Effect<T | Failure> {
    return new Effect(this.kind, async (call) => {
      try {
        return await this.check(call);
      } catch (error) {
        return asFailure(error);
      }
    });
  }
}

/** `T`, with every Effect in it, however deep in objects and arrays, replaced by its checked value. */
export type Checked<T> = unknown extends T ? unknown
  : T extends Effect<infer Value> ? Value
  : T extends string | number | boolean | undefined | null ? T
  : { [K in keyof T]: Checked<T[K]> };

function isContainer(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

export function effectsIn(declared: unknown): Effect<unknown>[] {
  if (declared instanceof Effect) return [declared];
  return isContainer(declared) ? Object.values(declared).flatMap(effectsIn) : [];
}

export async function checkEffects(declared: unknown, call: Call): Promise<unknown> {
  if (declared instanceof Effect) return declared.check(call);
  if (!isContainer(declared)) return declared;
  const entries: [string, unknown][] = [];
  for (const [key, value] of Object.entries(declared)) entries.push([key, await checkEffects(value, call)]);
  return Array.isArray(declared) ? entries.map(([, value]) => value) : Object.fromEntries(entries);
}
