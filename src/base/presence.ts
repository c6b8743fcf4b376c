import { existsSync } from "node:fs";

/** What is at a path, or undefined if nothing is or we may not look. A link stands for itself. */
export function entryAt(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.lstatSync(path);
  } catch {
    return undefined;
  }
}

/** Whether a path leads to something, through any links. */
export function isPresent(path: string): boolean {
  try {
    // Most paths that are asked about are missing, and this call says so without the cost of throwing.
    return existsSync(path);
  } catch {
    return false;
  }
}
