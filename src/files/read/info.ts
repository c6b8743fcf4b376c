import { extname } from "node:path";
import { attempting } from "../../base/failure.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import type { JobContext } from "../../workers/job.ts";
import { MAX_HASHED_BYTES, RegularFile, typeName } from "./regular_file.ts";

/** The SHA-256 of a file that is not too large to hash. */
export function hashIfSmall(path: string, context: JobContext): string | undefined {
  using file = new RegularFile(path);
  return file.size <= MAX_HASHED_BYTES ? file.sha256(context) : undefined;
}

export function info(
  { path }: { path: CheckedPath },
  context: JobContext,
): Record<string, string | number | undefined> {
  const found = attempting(`read ${path}`, () => Deno.lstatSync(path));
  return {
    path,
    type: typeName(found),
    size: found.size,
    permissions: found.mode === null ? undefined : (found.mode & 0o7777).toString(8),
    created: found.birthtime?.toISOString(),
    modified: found.mtime?.toISOString(),
    accessed: found.atime?.toISOString(),
    sha256: found.isFile ? hashIfSmall(path, context) ?? "(not computed above 100 MB)" : undefined,
    extension: (found.isFile && extname(path)) || undefined,
  };
}

/** What is at each path, as `typeName` words it, or undefined for nothing. */
export function types({ paths }: { paths: readonly CheckedPath[] }): (string | undefined)[] {
  return paths.map(lstatIfExists).map((found) => found && typeName(found));
}

export function missingRoots(_: undefined, { paths }: JobContext): string[] {
  return paths.rules.roots.filter((root) => !lstatIfExists(root));
}
