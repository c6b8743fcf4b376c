import * as z from "zod";
import { Failure } from "../../base/failure.ts";
import { fold } from "../../base/fold.ts";
import { counted, grouped } from "../../base/wording.ts";
import { defineTool, jsonOutput } from "../../gate/tool.ts";
import { untagged } from "../health/untagged.ts";
import { FILTER, filterOf } from "./filter.ts";
import { notesIn } from "./inbox.ts";
import { MAX_RANKED } from "./journal.ts";
import { heading, type Item, listed } from "./listing.ts";
import { JournalStore, openJournal } from "./opened.ts";
import { draftOf, MAX_TEXT_LENGTH, TAGS } from "./text.ts";

const MAX_QUERY_LENGTH = 500;
const MAX_TAGS_SHOWN = 20;

const newestFirst = (a: Item, b: Item): number =>
  Number(a.timestamp < b.timestamp) - Number(a.timestamp > b.timestamp);

export const journalAdd = defineTool({
  name: "journal_add",
  description: "Add an entry to the person's journal.",
  manual: `Needs no approval. An entry holds up to ${grouped(MAX_TEXT_LENGTH)} characters. The category is ` +
    "`general` unless one is given. `tags` may also be one text, with commas between them.",
  core: true,
  impact: "add",
  input: { content: z.string(), tags: TAGS, category: z.string().optional() },
  unaudited: ["content"],
  plan(_, args, call) {
    const draft = draftOf(args);
    return {
      preview: { title: `Add a journal entry (${draft.category})`, body: draft.content },
      approval: undefined,
      apply() {
        const { id, timestamp } = openJournal(call).add(draft);
        return `Entry ${id} saved at ${timestamp}`;
      },
    };
  },
});

export const journalList = defineTool({
  name: "journal_list",
  description: "List journal entries and notes, newest first.",
  impact: "read",
  input: {
    limit: z.int().min(1).default(20),
    offset: z.int().min(0).default(0),
    ...FILTER,
  },
  run(_, { limit, offset, ...args }, call) {
    const filter = filterOf(args);
    const entries = [...openJournal(call).list(filter, offset + limit + 1), ...notesIn(call.server, filter)]
      .sort(newestFirst).slice(offset);
    if (entries.length > limit) call.note(`There are older entries: continue with offset=${offset + limit}.`);
    return listed(entries.slice(0, limit)) || "No entries.";
  },
});

export const journalSearch = defineTool({
  name: "journal_search",
  description: "Find journal entries and notes that hold every word of query.",
  manual:
    "The best matches come first. Case and accents are ignored. Content and tags are searched, and a word also matches inside a longer one, and in its other English forms. The query is plain " +
    `text of up to ${MAX_QUERY_LENGTH} characters: \`AND\`, \`NEAR\` and \`-\` mean nothing special.`,
  core: true,
  impact: "read",
  input: { query: z.string(), limit: z.int().min(1).default(20), ...FILTER },
  async run(_, { query: text, limit, ...args }, call) {
    if (text.length > MAX_QUERY_LENGTH) {
      throw new Failure("limit", `The query is over ${MAX_QUERY_LENGTH} characters. Give a few words.`);
    }
    const query = new (await import("./query.ts")).Query(text);
    if (query.fragments.length === 0) {
      throw new Failure("input", "The query is empty. journal_list shows all entries.");
    }
    const filter = filterOf(args);
    const found = openJournal(call).search(query, filter, limit);
    const notes = notesIn(call.server, filter).map((note) => ({
      ...note,
      score: query.score(fold(note.content)),
    }))
      .filter(({ score }) => score > 0);
    const entries = [...found.best, ...notes].sort((a, b) => b.score - a.score || newestFirst(a, b)).slice(
      0,
      limit,
    );
    const matches = found.matches + notes.length;
    if (found.matches === MAX_RANKED) {
      call.note(
        `Only the newest ${grouped(MAX_RANKED)} matches were ranked. Add a word to narrow the search.`,
      );
    } else if (matches > limit) call.note(`The best ${limit} of ${counted(matches, "match", "matches")}.`);
    return listed(entries) || "No entries match.";
  },
});

export const journalStats = defineTool({
  name: "journal_stats",
  description: "Count journal entries by tag and category.",
  manual: `Shows the ${MAX_TAGS_SHOWN} most used tags. \`import\` says what came from the Python server's ` +
    "journal, and which of its lines were unreadable.",
  impact: "read",
  input: {},
  run(_, _args, call) {
    const { total_entries, tags, categories } = openJournal(call, { json: true }).stats();
    return jsonOutput({
      total_entries,
      tags: Object.fromEntries(tags.slice(0, MAX_TAGS_SHOWN)),
      more_tags: Math.max(0, tags.length - MAX_TAGS_SHOWN) || undefined,
      categories: Object.fromEntries(categories),
      import: call.server.service(JournalStore).imported(),
    });
  },
});

export const journalExport = defineTool({
  name: "journal_export",
  description: "The whole journal.",
  manual: "The oldest entry comes first.",
  impact: "read",
  input: { format: z.enum(["json", "markdown"]).default("json") },
  run(_, { format }, call) {
    const entries = openJournal(call, { json: format === "json" }).all();
    if (format === "json") return untagged(call.server.redactor.redact(jsonOutput(entries)));
    return ["# Journal", ...entries.map((entry) => `## ${heading(entry)}\n\n${entry.content}`)].join("\n\n");
  },
});
