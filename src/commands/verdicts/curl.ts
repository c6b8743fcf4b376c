/** Which hosts a `curl` command line connects to. */
import { wordsOf } from "../../base/text.ts";
import { isFlag } from "./arguments.ts";
import type { Word } from "./script.ts";

/** Only options that are known not to choose another host, as a proxy or a config file would. */
const PLAIN = new Set(
  wordsOf(`--silent --show-error --fail --fail-with-body --include --head --verbose --location
  --insecure --compressed --get --globoff --no-buffer --remote-name --no-progress-meter --progress-bar --ipv4
  --ipv6 --http1.1 --http2 --retry-connrefused --retry-all-errors --create-dirs`),
);
const VALUED = new Set(
  wordsOf(`--request --header --data --data-raw --data-binary --data-urlencode --json --form
  --output --write-out --max-time --connect-timeout --retry --retry-delay --retry-max-time --user --user-agent
  --cookie --cookie-jar --dump-header --referer --range --upload-file --noproxy`),
);
const SHORT = /^-[sSfiIvLkGgNO46#]*(?:([XHdFowmuAbcDerT])(.*))?$/s;
/** Up to the end of the host, so that no expansion after it can move it. */
const ORIGIN = /^(?:https?:\/\/)?([\w.-]+|\[[\da-f:]+\])(?::\d+)?([/?#]|$)/i;

/** An expansion outside quotes could add arguments, and so could a wildcard at the start of a word. */
const isOneArgument = ({ kind, text, prefix }: Word): boolean =>
  kind === "literal" || (kind === "dynamic" && /^"([^"\\@]|\\.)*"$/s.test(text)) ||
  (kind === "glob" && ORIGIN.test(prefix));

/** Undefined if its text does not tell. */
export function curlHosts(args: readonly Word[]): string[] | undefined {
  if (!args.every(isOneArgument)) return undefined;
  const hosts = new Set<string>();
  let isValue = false;
  for (const word of args) {
    if (isValue) isValue = false;
    else if (isFlag(word)) {
      const short = SHORT.exec(word.text);
      isValue = VALUED.has(word.text) || (short?.[1] !== undefined && short[2] === "");
      if (!short && !isValue && !PLAIN.has(word.text)) return undefined;
    } else {
      const [, host, end] = ORIGIN.exec(word.prefix) ?? [];
      if (host === undefined || (end === "" && word.kind !== "literal")) return undefined;
      hosts.add(host.toLowerCase());
    }
  }
  return [...hosts];
}
