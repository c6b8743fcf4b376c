/** `cut` or `jq` can leave nothing by which to recognise a secret, so the files that a command names are looked at. */
import { basename, dirname, join, resolve } from "node:path";
import type { Call } from "../gate/call.ts";
import { repositoryRoot } from "../git/root.ts";
import { DISK } from "../platform/disk.ts";
import { expandHome, isWithin } from "../platform/paths.ts";
import { isClosed } from "../policy/closed.ts";
import { fnmatch } from "../policy/fnmatch.ts";
import type { Redactor } from "../policy/redactor.ts";
import type { CheckedCommand } from "./check.ts";
import { Confinement } from "./confinement/confinement.ts";
import type { Word } from "./verdicts/script.ts";

const ENV_FILE = /^\.(env|dev\.vars)|\.env$/i;
const MAX_FILES = 200;
const MAX_FOLDERS = 8;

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

/** A service: the values that were in a command's `.env` files at any time that it was looked at. */
class EnvValues {
  readonly byCommand = new WeakMap<CheckedCommand, readonly string[]>();
}

/** The values in the hidden `.env` files of the projects that a command works in or names. */
async function envValues(
  command: CheckedCommand,
  named: readonly string[],
  call: Call,
): Promise<readonly string[]> {
  const { paths, server } = call;
  const { folder, needs } = command;
  const tops = [folder, ...named.map(dirname)].map((each) => repositoryRoot(each, paths) ?? each)
    .concat(needs.projects, needs.writes);
  // Without confinement nothing has scanned the roots, so only the tops of the projects are looked at.
  const hidden = command.unconfined === undefined
    ? (await server.service(Confinement).marks()).flatMap(({ kind, path }) => kind === "secret" ? path : [])
    : [...new Set([folder, ...tops])].flatMap((top) => DISK.list(top).map(({ name }) => join(top, name)));
  const { os } = paths.rules;
  const files = hidden.filter((path) =>
    ENV_FILE.test(basename(path)) && isClosed(paths, path, false) &&
    tops.some((top) => isWithin(path, top, os) || isWithin(top, dirname(path), os))
  ).sort((a, b) => a.length - b.length).slice(0, MAX_FILES);
  const { byCommand } = server.service(EnvValues);
  const found = files.length > 0 ? await call.job("read.envValues", { files }) : [];
  const values = [...new Set([...byCommand.get(command) ?? [], ...found])];
  byCommand.set(command, values);
  return values;
}

/** The redactor for what `command` prints. Ask for one before it starts too, as it may remove a `.env` file. */
export async function outputRedactor(command: CheckedCommand, call: Call): Promise<Redactor> {
  if (call.server.redactor.key === undefined) return call.server.redactor;
  const paths = namedFiles(command, call);
  const showsNames = command.verdict.findings.every(({ reading }) => reading?.shows === "names") &&
    call.tool !== "sh_session_send";
  const redactor = call.server.redactor.withValues(showsNames ? [] : await envValues(command, paths, call));
  if (paths.length === 0) return redactor;
  return redactor.withSecretsOf(await call.job("read.secretsIn", { paths }));
}
