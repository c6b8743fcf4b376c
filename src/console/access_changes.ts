/** What agents gain and lose between two versions of the settings. */
import type { Settings } from "../config/settings.ts";
import { isWithin } from "../platform/paths.ts";
import type { AccessChange } from "./protocol.ts";

/** One way in which servers are started, with its settings before and after a save. */
export interface Comparison {
  readonly name: string;
  readonly before: Settings;
  readonly after: Settings;
}

const gain = (text: string): AccessChange => ({ gain: true, text });
const loss = (text: string): AccessChange => ({ gain: false, text });

/** By how much may be done in a folder before and after: nothing, reading, or changing too. */
const FOLDER_WORDS = [
  ["", "Can read", "Can read and change"],
  ["Can no longer read", "", "Can change"],
  ["Can no longer read or change", "Can no longer change", ""],
];

function reachOf(folder: string, { pathRules: { roots, readonly, os } }: Settings): number {
  const isIn = (folders: readonly string[]) => folders.some((outer) => isWithin(folder, outer, os));
  return isIn(readonly) ? 1 : isIn(roots) ? 2 : 0;
}

function folderChanges({ before, after }: Comparison): AccessChange[] {
  return [...new Set([...before.pathRules.roots, ...after.pathRules.roots])].flatMap((folder) => {
    const [was, is] = [reachOf(folder, before), reachOf(folder, after)];
    return was === is ? [] : [{ gain: is > was, text: `${FOLDER_WORDS[was]?.[is]} ${folder}` }];
  });
}

function listChanges({ before, after }: Comparison): AccessChange[] {
  type Wording = (entry: string) => AccessChange;
  const compare = (list: (settings: Settings) => Iterable<string>, added: Wording, removed: Wording) => {
    const [was, is] = [new Set(list(before)), new Set(list(after))];
    return [
      ...[...is.difference(was)].map((entry) => ({ ...added(entry), entry })),
      ...[...was.difference(is)].map(removed),
    ];
  };
  const commands = ({ config }: Settings) => config.security.commands;
  return [
    ...compare(
      ({ config }) => config.security.paths_deny,
      (pattern) => loss(`Cannot see what ${pattern} matches`),
      (pattern) => gain(`Can see what only ${pattern} hid`),
    ),
    ...compare(
      (settings) => commands(settings).allow_prefix,
      (command) => gain(`Can run ${command} after approval`),
      (command) => loss(`${command} is no longer an allowed command`),
    ),
    ...compare(
      (settings) => commands(settings).trusted_prefix,
      (command) => gain(`Can run ${command} without asking`),
      (command) => loss(`${command} is no longer trusted`),
    ),
    ...compare(
      (settings) => commands(settings).readonly_prefix,
      (command) => gain(`Can run ${command} without asking, to read`),
      (command) => loss(`${command} no longer counts as read-only`),
    ),
    ...compare(
      (settings) => commands(settings).deny,
      (command) => loss(`Can never run ${command}`),
      (command) => gain(`${command} is no longer ruled out`),
    ),
    ...compare(
      (settings) => commands(settings).unlisted === "ask" ? ["ask"] : [],
      () => gain("Can ask to run a command that is in no list"),
      () => loss("Can no longer ask to run a command that is in no list"),
    ),
    ...compare(
      ({ groups }) => groups.keys(),
      (group) => gain(`Can use the ${group} tools`),
      (group) => loss(`Can no longer use the ${group} tools`),
    ),
  ];
}

/** Gains first. What does not hold for every server says for which it does. */
export function accessChanges(comparisons: readonly Comparison[]): AccessChange[] {
  const all = comparisons.flatMap((each) =>
    [...folderChanges(each), ...listChanges(each)].map((change) => ({ ...change, name: each.name }))
  );
  return [...Map.groupBy(all, ({ text }) => text)].map(([text, same]) => ({
    gain: same.some(({ gain }) => gain),
    entry: same[0]?.entry,
    text: same.length === comparisons.length
      ? text
      : `${text} (for ${same.map(({ name }) => name).join("; ")})`,
  })).sort((a, b) => Number(b.gain) - Number(a.gain));
}
