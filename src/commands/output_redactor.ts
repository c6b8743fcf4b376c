/** `cut` or `jq` can leave nothing by which to recognise a secret, so the files that a command names are looked at. */
import { basename, dirname, join, resolve } from "node:path";
import type { Call } from "../gate/call.ts";
import { DISK } from "../platform/disk.ts";
import { expandHome } from "../platform/paths.ts";
import { fnmatch } from "../policy/fnmatch.ts";
import type { Redactor } from "../policy/redactor.ts";
import type { CheckedCommand } from "./check.ts";
import type { Word } from "./verdicts/script.ts";

const MAX_FILES = 200;
const MAX_FOLDERS = 8;
/** A shorter secret would be found in ordinary output by chance. */
const MIN_VALUE = 6;
/** A longer one is random, so a piece of it is not found by chance either. */
const MIN_RANDOM = 20;

function namedFiles({ script, folder }: CheckedCommand, { paths }: Call): string[] {
  const words = script.steps.flatMap((step) =>
    step.type === "command" ? step.command.args : step.type === "redirect" ? [step.target] : []
  );
  // Any folder that is named may be one that the command went into.
  const folders = new Set([folder]);
  const files = new Set<string>();
  const pathsOf = ({ kind, text }: Word, base: string): string[] => {
    const path = resolve(base, expandHome(text.replace(/^(if=|[\w~^]{2,}:)/, ""), paths.rules));
    if (kind === "dynamic" || paths.rootOf(path) === undefined) return [];
    if (kind !== "glob") return DISK.isPresent(path) ? [path] : [];
    const wanted = fnmatch(basename(path), paths.rules.caseBlind);
    return DISK.list(dirname(path)).filter(({ name }) => wanted.test(name)).slice(0, MAX_FILES)
      .map(({ name }) => join(dirname(path), name));
  };
  for (const word of words.slice(0, MAX_FILES)) {
    for (const path of [...folders].flatMap((base) => pathsOf(word, base))) {
      if (!DISK.facts(path)?.isDirectory) files.add(path);
      else if (folders.size < MAX_FOLDERS) folders.add(path);
    }
  }
  return [...files].slice(0, MAX_FILES);
}

/** The redactor for what `command` prints. */
export async function outputRedactor(command: CheckedCommand, call: Call): Promise<Redactor> {
  const { redactor } = call.server;
  const paths = redactor.key === undefined ? [] : namedFiles(command, call);
  if (paths.length === 0) return redactor;
  const { keys, others } = await call.job("read.secretsIn", { paths });
  return redactor.withValues(others.filter(({ length }) => length >= MIN_VALUE))
    .withPiecesOf([...keys, ...others.filter(({ length }) => length >= MIN_RANDOM)]);
}
