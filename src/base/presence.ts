import { existsSync } from "node:fs";
import { orUndefined } from "./failure.ts";

/** What is at a path, or undefined if nothing is or we may not look. A link stands for itself. */
export function entryAt(path: string): Deno.FileInfo | undefined {
  return orUndefined(() => Deno.lstatSync(path));
}

/** Whether a path leads to something, through any links. */
export function isPresent(path: string): boolean {
  // Most paths that are asked about are missing, and this call says so without the cost of throwing.
  return orUndefined(() => existsSync(path)) ?? false;
}
