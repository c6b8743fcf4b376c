import { randomInt } from "node:crypto";
import type { Level } from "./request.ts";

const MAX_WRONG_GUESSES = 10;
export const LOCK_MINUTES = 10;

/** Six-digit codes that a person can read from the dialog to the agent. They exist only in memory. */
export class Codes {
  readonly #byTicket = new Map<string, { codes: Record<Level, string>; expiresAt: number }>();
  #wrongGuesses: number[] = [];

  /** Each level has its own code, so the person chooses the level by choosing which code to read out. */
  issue(ticketId: string, expiresAt: number): Record<Level, string> {
    for (const [id, entry] of this.#byTicket) if (entry.expiresAt <= Date.now()) this.#byTicket.delete(id);
    const once = randomInt(1e6);
    const digits = (code: number) => String(code % 1e6).padStart(6, "0");
    const codes = this.#byTicket.get(ticketId)?.codes ??
      { once: digits(once), session: digits(once + randomInt(1, 1e6)) };
    this.#byTicket.set(ticketId, { codes, expiresAt });
    return codes;
  }

  /** Counted across all tickets, or each new ticket would allow more guesses. */
  get locked(): boolean {
    this.#wrongGuesses = this.#wrongGuesses.filter((at) => at > Date.now() - LOCK_MINUTES * 60_000);
    return this.#wrongGuesses.length >= MAX_WRONG_GUESSES;
  }

  /** The session code also works for `once`. */
  verify(ticketId: string, level: Level, guess: string): boolean {
    if (this.locked) return false;
    const codes = this.#byTicket.get(ticketId)?.codes;
    const right = codes !== undefined && (guess === codes[level] || guess === codes.session);
    if (!right) this.#wrongGuesses.push(Date.now());
    return right;
  }
}
