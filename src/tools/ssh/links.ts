/** Asks a host where the paths in a command lead, since a harmless name can be a link to a secret. */
import { posix } from "node:path";
import type { Word } from "../../commands/verdicts/script.ts";
import type { Finding, Verdict } from "../../commands/verdicts/verdict.ts";
import type { RemotePaths } from "../../policy/remote_paths.ts";
import { runRemotely } from "./remote_run.ts";
import type { Session } from "./sessions.ts";

const LIMITS = { timeoutMs: 15_000, maxBytes: 4 * 1024 * 1024 };
/** Each `cd` may or may not have run, so each doubles the folders that a path may start from. */
const MAX_FOLDERS = 16;
/** Prints for each path a letter for its kind and its real path. */
const RESOLVE = [
  "for p",
  'do if [ -d "$p" ]; then printf d',
  'elif [ -e "$p" ]; then ls -dLn -- "$p" | { read -r mode links rest; [ "$links" = 1 ] && printf f || printf h; }',
  'else printf "%b" "n\\0"; continue; fi',
  'readlink -f -- "$p" || exit; printf "%b" "\\0"; done',
].join("; ");

/** One word for any login shell. Backslashes go outside the quotes, where fish reads them as the others do. */
const quoted = (text: string): string => `'${text.replace(/['\\!]/g, "'\\$&'")}'`;

/** The parser keeps no quotes, so a leading `~` is tried both as a home and as a name. */
function spellings(path: string, isGlob: boolean): string[] {
  if (isGlob) return /^~?[\w./*?-]+$/.test(path) ? [path] : [];
  const [, home, rest = ""] = /^(~[\w.-]*)(?:\/(.*))?$/s.exec(path) ?? [];
  return home === undefined ? [quoted(path)] : [quoted(path), `${home}/${quoted(rest)}`];
}

/** Not `join`, which would cancel a link against a `..` after it. */
const within = (folder: string, path: string): string => /^[/~]/.test(path) ? path : `${folder}/${path}`;

interface Lookup {
  readonly finding: Finding;
  readonly typed: string;
  readonly word: string;
}

/** Each word that `wordsOf` picks, from each folder that the shell may be in by then. */
export function lookupsFor({ findings }: Verdict, wordsOf: (finding: Finding) => readonly Word[]): Lookup[] {
  let folders = ["."];
  return findings.flatMap((finding) => {
    const enters = finding.reading?.enters;
    const named = [...wordsOf(finding), { kind: "literal", text: enters ?? "." }];
    const lookups = named.filter(({ kind, text }) => kind !== "dynamic" && text !== ".").flatMap((
      { kind, text: typed },
    ) =>
      [...new Set(folders.map((folder) => within(folder, typed)))].flatMap((path) =>
        spellings(path, kind === "glob")
      )
        .map((word) => ({ finding, typed, word }))
    );
    if (enters) folders = [...folders, ...folders.map((each) => within(each, enters))].slice(-MAX_FOLDERS);
    return lookups;
  });
}

/** What `script` prints with `words` as its arguments, without any greeting of the login shell. */
export async function askHost(
  script: string,
  words: readonly string[],
  { session, signal }: { session: Session; signal: AbortSignal },
): Promise<{ code: number; text: string }> {
  const command = `exec sh -c ${quoted(`printf "%b" "\\0answer\\0"; ${script}`)} sh ${words.join(" ")}`;
  const { code, stdout } = await session.use((client) => runRemotely(client, command, { ...LIMITS, signal }));
  return { code, text: stdout.raw().toString().split("\0answer\0").slice(1).join("") };
}

/** What the real paths add to a verdict that was reached on the text alone. */
export async function findingsOnLinks(
  verdict: Verdict,
  { session, paths, signal }: { session: Session; paths: RemotePaths; signal: AbortSignal },
): Promise<Finding[]> {
  const lookups = lookupsFor(
    verdict,
    ({ reading }) => reading?.paths.filter(({ kind }) => kind === "literal") ?? [],
  );
  if (lookups.length === 0 || session.isWindows) return [];
  const { code, text } = await askHost(RESOLVE, ["~", ...lookups.map(({ word }) => word)], {
    session,
    signal,
  });
  const [home, ...answers] = text.split("\0")
    .map((answer) => ({ kind: answer[0], path: answer.slice(1, -1) }));

  return lookups.flatMap(({ finding: { part, reading }, typed }, index): Finding[] => {
    const printsContents = reading?.shows !== "names";
    const ask = (why: string): Finding[] => printsContents ? [{ part, level: "once", why }] : [];
    const { kind, path = "" } = answers[index] ?? {};
    if (kind === "n") return [];
    if (code !== 0 || !posix.isAbsolute(path)) return ask(`the host did not say where ${typed} leads`);
    const inHome = home?.path && path.startsWith(`${home.path}/`) ? `~${path.slice(home.path.length)}` : path;
    const rule = paths.hidingRule(path) ?? paths.hidingRule(inHome);
    if (rule !== undefined) {
      return [{ part, level: "refuse", why: `${typed} is ${path}, which is hidden as a secret (${rule})` }];
    }
    if (kind === "h") return ask(`${typed} is a hard link, and its other name could be a secret's`);
    return kind === "d" ? ask(`${typed} is a folder, whose files cannot be checked for secrets`) : [];
  });
}
