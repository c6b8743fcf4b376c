/** `cut` or `jq` can leave nothing by which to recognise a secret, so the files that a command names are looked at. */
import type { Verdict } from "../../commands/verdicts/verdict.ts";
import type { Redactor } from "../../policy/redactor.ts";
import { MAX_SETTINGS_BYTES, secretsOfFiles } from "../../policy/secrets/file_secrets.ts";
import { askHost, lookupsFor } from "./links.ts";
import type { Session } from "./sessions.ts";

const MAX_WORDS = 200;
/** Prints each small file. One under /proc has no size, and reading it could block. */
const PRINT = [
  'for p; do [ -f "$p" ] && [ -s "$p" ] || continue',
  `ls -dLn -- "$p" | { read -r a b c d size rest; [ "$size" -le ${MAX_SETTINGS_BYTES} ]; } && cat < "$p"`,
  'printf "%b" "\\0file\\0"; done',
].join("; ");

/** The redactor for what the command that got `verdict` prints. */
export async function outputRedactor(
  verdict: Verdict,
  { session, redactor, signal }: { session: Session; redactor: Redactor; signal: AbortSignal },
): Promise<Redactor> {
  if (redactor.key === undefined || session.isWindows) return redactor;
  const lookups = lookupsFor(
    verdict,
    ({ reading, command }) =>
      reading?.shows === "names" ? [] : [...reading?.paths ?? [], ...command?.args ?? []],
  ).filter(({ typed, finding }) => !typed.startsWith("-") && typed !== finding.reading?.enters);
  const words = [...new Set(lookups.map(({ word }) => word))].slice(0, MAX_WORDS);
  if (words.length === 0) return redactor;
  const { text } = await askHost(PRINT, words, { session, signal });
  return redactor.withSecretsOf(secretsOfFiles(text.split("\0file\0")));
}
