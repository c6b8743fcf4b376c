import { orUndefined } from "../../base/failure.ts";
import { decodeLossy, formatOf } from "../../base/text.ts";
import { realPath } from "../../platform/real_path.ts";
import { findSecrets } from "../../policy/secret_patterns.ts";
import { mayHoldKey } from "../../policy/secrets/private_keys.ts";
import type { JobContext } from "../../workers/job.ts";
import { RegularFile } from "./regular_file.ts";

/** Far more than a file of settings has. */
const MAX_BYTES = 256 * 1024;

function textOf(path: string): string {
  using file = new RegularFile(realPath(path));
  const bytes = file.size <= MAX_BYTES ? file.slice(0, file.size) : new Uint8Array();
  return decodeLossy(bytes, formatOf(bytes).encoding);
}

/** For each of these files that holds private keys, their lines joined. Only for redacting, never to be shown. */
export function keysIn({ paths }: { paths: readonly string[] }, { checkpoint }: JobContext): string[] {
  return paths.map((path) => {
    checkpoint();
    const text = orUndefined(() => textOf(path)) ?? "";
    return (mayHoldKey(text) ? findSecrets(text) : []).filter(({ type }) => type === "private_key")
      .map(({ start, end }) => text.slice(start, end)).join("");
  }).filter(Boolean);
}
