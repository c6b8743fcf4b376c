import { toTheMinute } from "../../base/local_time.ts";
import type { JournalEntry } from "./journal.ts";

/** An entry, or a note from the inbox, which has no id. */
export type Item = Omit<JournalEntry, "id"> & { readonly id?: number };

export function heading({ timestamp, category, tags }: Item): string {
  return [toTheMinute(timestamp), `(${category})`, ...tags.map((tag) => `#${tag}`)].join(" ");
}

/** Indented, so that a line of an entry cannot pass for the start of another. */
export function listed(items: readonly Item[]): string {
  return items.map((item) => `[${item.id ?? "inbox"}] ${heading(item)}\n${item.content.replace(/^/gm, "  ")}`)
    .join("\n\n");
}
