import { findSecrets } from "../secret_patterns.ts";

/** Far more than a file of settings has. */
export const MAX_SETTINGS_BYTES = 256 * 1024;

/** Only for redacting, never to be shown. */
export interface FileSecrets {
  /** For each file, the lines of its keys, joined. */
  readonly keys: string[];
  readonly others: string[];
}

export function secretsOfFiles(texts: Iterable<string>): FileSecrets {
  const keys: string[] = [], others: string[] = [];
  for (const text of texts) {
    let key = "";
    for (const { start, end, type } of findSecrets(text)) {
      if (type === "private_key") key += text.slice(start, end);
      else others.push(text.slice(start, end));
    }
    if (key !== "") keys.push(key);
  }
  return { keys, others };
}
