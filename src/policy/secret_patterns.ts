/** Recognises secrets by their form, or by the name that they stand under. Hashes and ids are left alone. */
import { loginPasswords, settingPasswords } from "./secrets/connection_strings.ts";
import { NAME_HINT, namedValues } from "./secrets/named_values.ts";
import { mayHoldKey, privateKeys } from "./secrets/private_keys.ts";
import { disjoint, PLACEHOLDER, type SecretSpan } from "./secrets/span.ts";
import { statedValues, statesOnLaterLine } from "./secrets/statements.ts";
import { tokens } from "./secrets/tokens.ts";

export { SECRET_REACH, type SecretSpan } from "./secrets/span.ts";

type Finder = (text: string) => SecretSpan[];

/** Colour codes, and the zeros of UTF-16 that was read as UTF-8. A reader passes over both. */
// deno-lint-ignore no-control-regex
const UNSEEN = /\x1b\[[\d;:]{0,24}[mK]|\0/g;
const UTF_16 = /\0[!-~]\0[!-~]\0[!-~]\0/;

/** What `find` finds in `text`, and in `text` as a reader sees it. */
export function findAsSeen(text: string, find: Finder): SecretSpan[] {
  const spans = find(text);
  if (!text.includes("\x1b[") && !(text.includes("\0") && UTF_16.test(text))) return disjoint(spans);
  const gaps = text.matchAll(UNSEEN);
  let gap = gaps.next().value, removed = 0;
  const original = (position: number) => {
    for (; gap && gap.index - removed <= position; gap = gaps.next().value) removed += gap[0].length;
    return position + removed;
  };
  const seen = disjoint(find(text.replace(UNSEEN, "")))
    .map(({ start, end, type }) => ({ start: original(start), end: original(end - 1) + 1, type }));
  return disjoint([...seen, ...spans]);
}

function findPlain(text: string): SecretSpan[] {
  // A placeholder looks like `password:value` itself. Blanks keep every position.
  const open = text.includes("[REDACTED:")
    ? text.replace(PLACEHOLDER, (mark) => `<${" ".repeat(mark.length - 2)}>`)
    : text;
  return [
    privateKeys,
    tokens,
    loginPasswords,
    statedValues,
    ...NAME_HINT.test(open) ? [settingPasswords, namedValues] : [],
  ]
    .flatMap((find) => find(open));
}

/** Every secret in `text`, in order and without overlaps. No span crosses a line break. */
export function findSecrets(text: string): SecretSpan[] {
  return findAsSeen(text, findPlain);
}

/** Whether `text` may hold a secret that only the lines around it give away. If not, each line can be scanned alone. */
export function needsContext(text: string): boolean {
  return mayHoldKey(text) || statesOnLaterLine(text) || /A[KS]IA/.test(text) ||
    /secret.?access|aws.?secret/i.test(text) ||
    /value["']? {0,8}[:=](?<=(?:^|\n)[ \t"'+-]{0,80}value["']? {0,8}.)/i.test(text);
}
