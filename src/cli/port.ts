import { InvalidArgumentError } from "commander";

/** For a `--port` option. 0 asks for a free one. */
export function parsePort(typed: string): number {
  if (/^\d+$/.test(typed) && Number(typed) <= 65_535) return Number(typed);
  throw new InvalidArgumentError("Give a number from 0 to 65535.");
}
