/** A project's `.npmrc` is denied because it can hold a token. Most that are committed hold only settings. */
import { basename } from "node:path";
import { orUndefined } from "../base/failure.ts";
import { entryAt } from "../base/presence.ts";

const MAX_BYTES = 100_000;
const CREDENTIAL = /auth|token|pass|secret|key|cert|otp|:\/\/[^/\s]*@|[\w+/-]{32}/i;
const FROM_ENVIRONMENT = /^[^=]*=\s*"?\$\{\w+\??\}"?\s*$/;
const SWITCH = /^[^=]*=\s*(true|false)\s*$/;

export const mayBeHarmless = (path: string): boolean => basename(path) === ".npmrc";

export function isHarmlessOnDisk(path: string): boolean {
  const { isFile = false, size = 0, nlink } = entryAt(path) ?? {};
  return isFile && size < MAX_BYTES && (nlink ?? 1) === 1 &&
    holdsNoCredential(orUndefined(() => Deno.readTextFileSync(path)));
}

/** `text` is one version of the file or several. */
export function holdsNoCredential(text: string | undefined): boolean {
  return text !== undefined && !text.includes("\0") &&
    text.split(/[\r\n]/).every((line) =>
      !CREDENTIAL.test(line) || FROM_ENVIRONMENT.test(line) || SWITCH.test(line)
    );
}
