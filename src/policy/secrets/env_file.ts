import { parseEnv } from "node:util";
import { findSecrets } from "../secret_patterns.ts";
import { isStandIn, looksRandom } from "./values.ts";

const SECRET_NAME =
  /TOKEN|SECRET|PASS|CREDENTIAL|PRIVATE|WEBHOOK|SALT|KEYS?($|_)|(^|_)(PWD?|PAT|AUTH|DSN|JWT)($|_)/i;
/** Settings about a secret, and what frameworks send to the browser. */
const NO_SECRET =
  /_(PATH|FILE|DIR|NAME|HOST|USER|TYPE|METHOD|PROVIDER|ALGORITHM|HEADER|TTL|EXPIR\w+)$|(^|_)PUBLIC_/i;
/** A shorter value would be found in ordinary output by chance. */
const MIN_LENGTH = 6;

/** The values in a `.env` file to keep out of output. `NODE_ENV=production` and `PORT=3000` are not among them. */
export function secretsInEnvFile(text: string): string[] {
  return Object.entries(parseEnv(text.replace(/^\ufeff/, ""))).flatMap(([name, value = ""]) => {
    const inside = findSecrets(value).map(({ start, end }) => value.slice(start, end));
    if (inside.length > 0 || NO_SECRET.test(name) || isStandIn(value)) return inside;
    const isAddress = /^\w+:\/\//.test(value) && !/WEBHOOK|DSN/i.test(name);
    const isSecret = SECRET_NAME.test(name)
      ? !isAddress
      : /^[\w+/=-]{16,}$/.test(value) && looksRandom(value);
    return isSecret ? value.split(/\r?\n/) : [];
  }).filter((value) => value.length >= MIN_LENGTH);
}
