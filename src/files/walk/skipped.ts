/** What a walk left out, as plain data that can cross to the main thread, and its wording. */
import { counted, grouped, visibleLine } from "../../base/wording.ts";

const MAX_EXAMPLES = 5;

const WORDING = {
  protected: (count: number) => `${counted(count, "place")} for credentials or personal-mcp's own state`,
  skip: (count: number) => `${counted(count, "entry", "entries")} by paths_skip`,
  ignored: (count: number) =>
    `${counted(count, "entry", "entries")} that git ignores (include_ignored takes them in)`,
  unreadable: (count: number) => `${counted(count, "entry", "entries")} that could not be read`,
  misnamed: (count: number) => `${counted(count, "entry", "entries")} with a name that is not valid Unicode`,
  link: (count: number) => `${counted(count, "symbolic link")}, not followed`,
  hardLink: (count: number) => counted(count, "hard link to a hidden file", "hard links to hidden files"),
  special: (count: number) => counted(count, "pipe, socket or device", "pipes, sockets or devices"),
  cloud: (count: number) => `${counted(count, "cloud-only file")}, not downloaded`,
  large: (count: number) => `${counted(count, "file")} over 10 MB`,
  binary: (count: number) => counted(count, "binary file"),
  document: (count: number) =>
    `${counted(count, "document")} with no text that can be read (fs_read says why)`,
  slow: (count: number) =>
    `${counted(count, "document")} too long for a search (fs_read takes pages or a range)`,
  undecodable: (count: number) =>
    `bytes that did not decode (set encoding, such as latin-1) in ${counted(count, "file")}`,
  unselected: (count: number) => `${counted(count, "file")} that extensions or include_patterns leave out`,
};

export type SkipReason = keyof typeof WORDING;

export interface Skipped {
  /** How many entries each rule hid. A folder counts once. */
  readonly denied: Map<string, number>;
  /** `examples` are the first few relative paths, in order. */
  readonly others: Map<SkipReason, { count: number; examples: string[] }>;
}

export function nothingSkipped(): Skipped {
  return { denied: new Map(), others: new Map() };
}

export function addDenied({ denied }: Skipped, rule: string, count = 1): void {
  denied.set(rule, (denied.get(rule) ?? 0) + count);
}

export function addSkipped({ others }: Skipped, reason: SkipReason, paths: string[], count = 1): void {
  const known = others.get(reason) ?? { count: 0, examples: [] };
  known.count += count;
  const last = known.examples[MAX_EXAMPLES - 1];
  if (last === undefined || paths.some((path) => path < last)) {
    known.examples = [...known.examples, ...paths].sort().slice(0, MAX_EXAMPLES);
  }
  others.set(reason, known);
}

export function mergeSkipped(parts: readonly Skipped[]): Skipped {
  const all = nothingSkipped();
  for (const { denied, others } of parts) {
    for (const [rule, count] of denied) addDenied(all, rule, count);
    for (const [reason, { examples, count }] of others) addSkipped(all, reason, examples, count);
  }
  return all;
}

/** One line for each kind of omission, for `call.note`, which adds the brackets. */
export function skipNotes({ denied, others }: Skipped): string[] {
  const notes: string[] = [];
  if (denied.size > 0) {
    const total = [...denied.values()].reduce((sum, count) => sum + count);
    const rules = [...denied].sort().sort((a, b) => b[1] - a[1]).map(([rule, count]) => `${rule}×${count}`);
    notes.push(`skipped ${total} denied file(s) by paths_deny: ${rules.join(", ")}`);
  }
  for (const reason of Object.keys(WORDING) as SkipReason[]) {
    const { count = 0, examples = [] } = others.get(reason) ?? {};
    if (count === 0) continue;
    const more = count > examples.length ? ` and ${grouped(count - examples.length)} more` : "";
    const which = examples.length > 0 ? `: ${examples.map(visibleLine).join(", ")}${more}` : "";
    notes.push(`skipped ${WORDING[reason](count)}${which}`);
  }
  return notes;
}
