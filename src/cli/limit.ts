import { InvalidArgumentError } from "commander";

/** For a `--limit` option. */
export function parseLimit(typed: string): number {
  if (/^[1-9]\d{0,8}$/.test(typed)) return Number(typed);
  throw new InvalidArgumentError("Give a whole number from 1 up.");
}
