import { orUndefined } from "../../base/failure.ts";
import { decodeLossy, formatOf } from "../../base/text.ts";
import { realPath } from "../../platform/real_path.ts";
import { findSecrets } from "../../policy/secret_patterns.ts";
import type { JobContext } from "../../workers/job.ts";
import { RegularFile } from "./regular_file.ts";

/** Far more than a file of settings has. */
const MAX_BYTES = 256 * 1024;

function textOf(path: string): string {
  using file = new RegularFile(realPath(path));
  const bytes = file.size <= MAX_BYTES ? file.slice(0, file.size) : new Uint8Array();
  return decodeLossy(bytes, formatOf(bytes).encoding);
}

/** The secrets in these files, with the lines of each file's keys joined. Only for redacting, never to be shown. */
export function secretsIn(
  { paths }: { paths: readonly string[] },
  { checkpoint }: JobContext,
): { keys: string[]; others: string[] } {
  const keys: string[] = [], others: string[] = [];
  for (const path of paths) {
    checkpoint();
    const text = orUndefined(() => textOf(path)) ?? "";
    let key = "";
    for (const { start, end, type } of findSecrets(text)) {
      if (type === "private_key") key += text.slice(start, end);
      else others.push(text.slice(start, end));
    }
    if (key !== "") keys.push(key);
  }
  return { keys, others };
}
