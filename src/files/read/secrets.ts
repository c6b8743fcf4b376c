import { orUndefined } from "../../base/failure.ts";
import { decodeLossy, formatOf } from "../../base/text.ts";
import { realPath } from "../../platform/real_path.ts";
import { type FileSecrets, MAX_SETTINGS_BYTES, secretsOfFiles } from "../../policy/secrets/file_secrets.ts";
import { secretsInEnvFile } from "../../policy/secrets/env_file.ts";
import type { JobContext } from "../../workers/job.ts";
import { RegularFile } from "./regular_file.ts";

function textOf(path: string): string {
  using file = new RegularFile(realPath(path));
  const bytes = file.size <= MAX_SETTINGS_BYTES ? file.slice(0, file.size) : new Uint8Array();
  return decodeLossy(bytes, formatOf(bytes).encoding);
}

export function secretsIn({ paths }: { paths: readonly string[] }, { checkpoint }: JobContext): FileSecrets {
  return secretsOfFiles(
    paths.values().map((path) => {
      checkpoint();
      return orUndefined(() => textOf(path)) ?? "";
    }),
  );
}

/** The values to redact of these `.env` files. Never to be shown. */
export function envValues({ files }: { files: readonly string[] }): string[] {
  return files.flatMap((path) => secretsInEnvFile(orUndefined(() => textOf(path)) ?? ""));
}
