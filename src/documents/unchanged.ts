import type { RegularFile } from "../files/read/regular_file.ts";
import { lstatIfExists } from "../platform/real_path.ts";
import type { JobContext } from "../workers/job.ts";

/**
 * Whether all that was read of `file` belongs to the version with this hash. The hash alone would miss a program
 * that empties the file and writes the same bytes again, and the time alone one that resets it.
 */
export function isUnchanged(file: RegularFile, hash: string, context: JobContext): boolean {
  return lstatIfExists(file.path)?.mtime?.getTime() === file.info.mtime?.getTime() &&
    file.sha256(context) === hash;
}
