import { join, resolve } from "node:path";
import * as z from "zod";
import type { Settings } from "../../config/settings.ts";
import type { Call } from "../../gate/call.ts";
import { expandHome } from "../../platform/paths.ts";
import { Journal } from "../../store/journal.ts";
import { describeImport, importOnce } from "../../store/python/import.ts";

const pythonEntry = z.object({
  id: z.int(),
  timestamp: z.string(),
  content: z.string(),
  tags: z.array(z.string()).nullish().transform((tags) => tags ?? []),
  category: z.string().nullish().transform((category) => category ?? "general"),
});

export function pythonJournalFile({ config, host, locations }: Settings): string {
  const folder = expandHome(config.journal.path ?? join(locations.data, "journal"), host);
  return resolve(locations.home, folder, "journal.jsonl");
}

/** The journal, with the Python server's entries in it. The call that brings them in says so, unless it answers in JSON. */
export function openJournal(call: Call, { json = false } = {}): Journal {
  const { store, settings, log } = call.runtime;
  const journal = new Journal(store);
  const source = { file: pythonJournalFile(settings), schema: pythonEntry };
  const report = importOnce(store, source, (entries) => journal.insert(entries));
  if (report) {
    if (!json) call.note(describeImport(report));
    log.write(report.unreadable.length > 0 ? "WARNING" : "INFO", describeImport(report));
  }
  return journal;
}
