/** What each folder and pattern in the settings stands for on this machine now. */
import { asFailure } from "../base/failure.ts";
import { entryAt } from "../base/presence.ts";
import { grouped } from "../base/wording.ts";
import { settingsFrom } from "../config/load.ts";
import { configSchema } from "../config/schema.ts";
import type { Settings } from "../config/settings.ts";
import type { Host } from "../platform/host.ts";
import { isWithin } from "../platform/paths.ts";
import { PathPolicy, type PathRules } from "../policy/paths.ts";
import { ScopedWorker } from "../workers/scoped_worker.ts";
import type { Finding } from "./protocol.ts";

const SEARCH_MS = 1500;

const MISTAKES: readonly (readonly [RegExp, string])[] = [
  [/^["'`“‘]|["'`”’],?$/, "Quotes count as part of the name: leave them out."],
  [/[,;|]|\s\*/, "Give each pattern a line of its own."],
  [/\[[^\]]*$/, "Its [ is never closed."],
  [/^[!#]/, "A first ! or # counts as part of the name."],
  [/^\^|\$$/, "Patterns are not regular expressions: use * and ?."],
  [/^\.\w+$/, "For every file with that ending, put * in front."],
  [/^\//, "A first / means the top of the disk, not of the project."],
];

/** The rules of a config that has nothing but this entry. Throws if the entry is not valid. */
function rulesOf(key: string, entries: readonly string[], host: Host): PathRules {
  const security = {
    paths_allow: [],
    paths_deny: [],
    paths_skip: [],
    [key.replace("security.", "")]: entries,
  };
  return settingsFrom(JSON.stringify({ security }), {}, host).pathRules;
}

/** Why the config would not load with this entry in it. */
export function pathErrors(key: string, entry: string, host: Host): Finding[] {
  try {
    rulesOf(key, [entry], host);
    return [];
  } catch (error) {
    // Drops the line and column, which refer to a file that was never written.
    const message = asFailure(error).message.replace(/^.*?:\d+:\d+: [\w.]+\[\d+\]/, "It");
    return [{ key, entry, severity: "error", message }];
  }
}

export function folderFinding(key: string, entry: string, { host, pathRules }: Settings): Finding {
  const warning = (message: string): Finding => ({ key, entry, severity: "warning", message });
  const [folder] = rulesOf(key, [entry], host).roots;
  if (folder === undefined) return warning("This is a Windows path, and is left out here.");
  const found = entryAt(folder);
  if (!found?.isDirectory) return warning(`${folder} ${found ? "is not a folder" : "does not exist"}.`);
  const denial = new PathPolicy(pathRules).denial(folder, true);
  if (denial) return warning(`It stays hidden, by ${denial.rule}.`);
  if (isWithin(pathRules.home, folder, host.os)) {
    return warning("This opens your whole home folder. Project folders are safer.");
  }
  const frozen = pathRules.readonly.some((outer) => isWithin(folder, outer, host.os));
  const reach = frozen ? "Agents can only read" : "Agents can read, and ask to change,";
  return { key, entry, severity: "note", message: `${reach} ${folder === entry ? "this folder" : folder}.` };
}

/** For every entry of `paths_deny` and `paths_skip`, from one walk of the allowed folders. */
export async function patternFindings(settings: Settings): Promise<Finding[]> {
  const { host, config: { security } } = settings;
  const defaults = configSchema.parse({}).security;
  const alwaysDenied = rulesOf("paths_deny", [], host).deny;
  const entries = (["paths_deny", "paths_skip"] as const).flatMap((list) =>
    security[list].map((entry) => {
      const { deny, skip } = rulesOf(list, [entry], host);
      const own = deny.slice(0, deny.length - alwaysDenied.length);
      return { key: `security.${list}`, entry, deny: own, skip, isDefault: defaults[list].includes(entry) };
    })
  );
  const worker = new ScopedWorker(settings, undefined);
  const { matches, complete } = await worker.run("walk.patternMatches", { entries, budgetMs: SEARCH_MS })
    .finally(() => worker.end());
  const nothing = complete
    ? "Matches nothing in the allowed folders now."
    : "Matches nothing in the part of the allowed folders that there was time to search.";
  return entries.map(({ key, entry, isDefault }, i): Finding => {
    const { count = 0, examples = [] } = matches[i] ?? {};
    if (count > 0) {
      const more = count > examples.length ? ` and ${grouped(count - examples.length)} more` : "";
      return { key, entry, severity: "note", message: `Matches ${examples.join(", ")}${more}` };
    }
    // The defaults are there for files that may come later.
    if (isDefault) return { key, entry, severity: "note", message: "No match now" };
    const hint = MISTAKES.find(([shape]) => shape.test(entry))?.[1];
    return { key, entry, severity: "warning", message: hint ? `${nothing} ${hint}` : nothing };
  });
}
