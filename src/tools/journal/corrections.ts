/** Changing and removing an entry. Unlike adding one, both lose something, so both ask. */
import * as z from "zod";
import { sha256 } from "../../base/digest.ts";
import { Failure } from "../../base/failure.ts";
import { type Call, NotApplied } from "../../gate/call.ts";
import { defineTool } from "../../gate/tool.ts";
import { hasPlaceholder } from "../../policy/redactor.ts";
import type { JournalEntry, StoredEntry } from "./journal.ts";
import { heading } from "./listing.ts";
import { openJournal } from "./opened.ts";
import { draftOf, TAGS } from "./text.ts";

const WHICH = { id: z.int(), containing: z.string().optional().describe("If entries share the id") };
const FOR_GOOD = "This cannot be undone.";

/** The Python server could give two entries one id. */
function entryNamed({ id, containing = "" }: { id: number; containing?: string }, call: Call): StoredEntry {
  const { redactor } = call.server;
  const found = openJournal(call).withId(id).filter(({ content }) =>
    redactor.redact(content).includes(containing)
  );
  const [entry] = found;
  if (entry === undefined) {
    throw new Failure("input", `There is no such entry ${id}. journal_list shows the ids.`);
  }
  if (found.every(({ content }) => content === entry.content)) return entry;
  throw new Failure(
    "input",
    `${found.length} entries have the id ${id}. Give some words of one in containing.`,
  );
}

const shown = (entry: JournalEntry): string => `${heading(entry)}\n${entry.content}\n`;
const approvalOf = (operation: "write" | "delete", entry: StoredEntry) => ({
  operation,
  resources: [`journal entry ${entry.id}`],
  basis: sha256(JSON.stringify(entry)),
});

function replace(call: Call, old: StoredEntry, corrected: JournalEntry | undefined): void {
  if (!openJournal(call).replace(old, corrected)) {
    throw new NotApplied("conflict", `Entry ${old.id} has changed.`);
  }
}

export const journalEdit = defineTool({
  name: "journal_edit",
  description: "Replace the given fields of a journal entry.",
  manual: "The person approves each change, and it cannot be undone. The entry keeps its id and time.",
  impact: "change",
  input: { ...WHICH, content: z.string().optional(), tags: TAGS, category: z.string().optional() },
  unaudited: ["content", "containing"],
  async plan(_, args, call) {
    const old = entryNamed(args, call);
    const { content = old.content, tags = old.tags, category = old.category } = args;
    if (hasPlaceholder([args.content, args.tags, args.category].join())) {
      throw new Failure("input", "A [REDACTED:…] placeholder would replace its secret. Leave it out.");
    }
    const corrected = { ...old, ...draftOf({ content, tags, category }) };
    if (shown(corrected) === shown(old)) throw new Failure("input", "That would change nothing.");
    const { unifiedDiff } = await import("../../files/edit/unified_diff.ts");
    const [before = "", after = ""] = [old, corrected].map((entry) =>
      call.server.redactor.redact(shown(entry))
    );
    return {
      preview: {
        title: `Correct journal entry ${old.id}`,
        warnings: [FOR_GOOD],
        diffs: [{ path: `journal entry ${old.id}`, patch: unifiedDiff(before, after) }],
      },
      approval: approvalOf("write", old),
      apply() {
        replace(call, old, corrected);
        return `Entry ${old.id} corrected.`;
      },
    };
  },
});

export const journalDelete = defineTool({
  name: "journal_delete",
  description: "Remove a journal entry.",
  manual: "The person approves each removal, and it cannot be undone.",
  impact: "change",
  input: WHICH,
  unaudited: ["containing"],
  plan(_, args, call) {
    const old = entryNamed(args, call);
    return {
      preview: { title: `Remove journal entry ${old.id}`, warnings: [FOR_GOOD], body: shown(old) },
      approval: approvalOf("delete", old),
      apply() {
        replace(call, old, undefined);
        return `Entry ${old.id} removed.`;
      },
    };
  },
});
