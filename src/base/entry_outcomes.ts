/** How each entry of a batch went, as the lines of an audit row's `detail`. The console's page reads them too. */
import { counted, visibleLine } from "./wording.ts";

/** For each outcome, so that many failures of one kind cannot hide one of another. */
const MAX_LINES = 100;

export interface EntryOutcome {
  /** `ok`, or a kind of failure. */
  readonly outcome: string;
  readonly path: string;
  readonly message: string;
}

/** A summary, and then a line of tab-separated fields for each entry, the failed ones first. */
export function describeEntries(entries: readonly EntryOutcome[], clean: (text: string) => string): string {
  const field = (text: string) => visibleLine(clean(text)).replaceAll("\t", "\\t");
  const groups = [...Map.groupBy(entries, ({ outcome }) => outcome)]
    .sort(([a], [b]) => Number(a === "ok") - Number(b === "ok"));
  const counts = groups.map(([outcome, { length }]) => `${length} ${outcome}`).join(", ");
  const listed = groups.flatMap(([, group]) => group.slice(0, MAX_LINES));
  const rest = entries.length > listed.length ? ` (${entries.length - listed.length} not listed)` : "";
  return [
    `${counted(entries.length, "path")}: ${counts}${rest}`,
    ...listed.map(({ outcome, path, message }) => [outcome, field(path), field(message)].join("\t")),
  ].join("\n");
}

export function entriesIn(detail: string | null): EntryOutcome[] {
  return (detail ?? "").split("\n").slice(1).flatMap((line) => {
    const [outcome = "", path, message = ""] = line.split("\t");
    return path === undefined ? [] : [{ outcome, path, message }];
  });
}
