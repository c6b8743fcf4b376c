import { extname } from "node:path";
import { RegularFile } from "../../files/read/regular_file.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import type { CheckedPath } from "../../policy/paths.ts";

/** The document that a call changes. */
export interface Target {
  readonly path: CheckedPath<"write">;
  readonly expectedSha256?: string;
}

export const extensionOf = (path: string): string => extname(path).slice(1).toLowerCase();

export function openIfExists(path: string): RegularFile | undefined {
  return lstatIfExists(path) && new RegularFile(path);
}
