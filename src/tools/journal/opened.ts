import { join, resolve } from "node:path";
import * as z from "zod";
import type { Settings } from "../../config/settings.ts";
import type { Call } from "../../gate/call.ts";
import { expandHome } from "../../platform/paths.ts";
import { describeImport, earlierImport, importOnce, type ImportReport } from "../../store/python/import.ts";
import type { Store } from "../../store/store.ts";
import { Journal } from "./journal.ts";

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

/** A service: the journal's tables, and the import of the Python server's entries into them. */
export class JournalStore {
  constructor(private readonly host: { readonly store: Store; readonly settings: Settings }) {}

  /** What came from the Python server's journal. */
  imported(): ImportReport | undefined {
    return earlierImport(this.host.store, pythonJournalFile(this.host.settings));
  }

  /** `report` is set if this is the call that brought the Python server's entries in. */
  open(): { journal: Journal; report: ImportReport | undefined } {
    const { store, settings } = this.host;
    const journal = new Journal(store);
    const source = { file: pythonJournalFile(settings), schema: pythonEntry };
    return { journal, report: importOnce(store, source, (entries) => journal.insert(entries)) };
  }
}

/** The call that imports the Python server's entries says so, unless it answers in JSON. */
export function openJournal(call: Call, { json = false } = {}): Journal {
  const { journal, report } = call.server.service(JournalStore).open();
  if (report) {
    if (!json) call.note(describeImport(report));
    call.server.log.write(report.unreadable.length > 0 ? "WARNING" : "INFO", describeImport(report));
  }
  return journal;
}
