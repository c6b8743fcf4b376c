/** The inbox: a Markdown list of notes, which the person may also edit by hand. */
import { join } from "node:path";
import * as z from "zod";
import { attempting } from "../../base/failure.ts";
import { fold } from "../../base/fold.ts";
import { localTime, toTheMinute } from "../../base/local_time.ts";
import { withFileLock } from "../../base/own_files.ts";
import { encodeText, formatOf } from "../../base/text.ts";
import type { Server } from "../../gate/server.ts";
import { defineTool } from "../../gate/tool.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import type { Filter } from "./filter.ts";
import type { Item } from "./listing.ts";
import { requireText } from "./text.ts";

const CATEGORY = "note";
/** A bullet, a checkbox and a time, each of which a line typed by hand may lack. */
const ITEM = /^(?:[-*+] +)?(\[[ xX]\] +)?(?:\[(\d{4}-\d\d-\d\d)(?: (\d\d:\d\d))?\] *)?(.*)/s;

const inboxOf = ({ settings }: Server): string => join(settings.locations.data, "inbox.md");

function read(inbox: string): { text: string; encoding: string } {
  const bytes = attempting(
    `read ${inbox}`,
    () => lstatIfExists(inbox) ? Deno.readFileSync(inbox) : new Uint8Array(),
  );
  const { encoding } = formatOf(bytes);
  return { text: new TextDecoder(encoding).decode(bytes), encoding };
}

/** Newest first. A note with no time has that of the note above it, or else of the file. */
export function notesIn(server: Server, { tag, category, from, to }: Filter): Item[] {
  if (tag !== "" || (category !== "" && category !== fold(CATEGORY))) return [];
  const inbox = inboxOf(server);
  let timestamp = localTime(lstatIfExists(inbox)?.mtime ?? undefined);
  // As a whole, since a key that was pasted in spans lines that would each be a note.
  const text = server.redactor.redact(read(inbox).text.replace(/\r\n?/g, "\n"));
  const notes = text.split(/\n(?=\S)/).filter((item) => !/^#+ [^\n]*\s*$|^\s*$/.test(item)).map((item) => {
    const [, box = "", day, time = "00:00", content = ""] = ITEM.exec(item.trim()) ?? [];
    // The end of its minute, so that it lists as newer than an entry that was added just before.
    if (day) timestamp = `${day}T${time}:59.999`;
    return { timestamp, content: box + content.replace(/\n {1,2}/g, "\n"), tags: [], category: CATEGORY };
  });
  return notes.filter(({ timestamp }) => from <= timestamp && timestamp <= to).reverse();
}

/** People edit the inbox by hand, so a note follows its encoding and line ending, and starts a line. */
async function appendItem(inbox: string, lines: readonly string[]): Promise<void> {
  const { text, encoding } = read(inbox);
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const lead = text === "" || text.endsWith("\n") ? "" : newline;
  const item = await encodeText(`${lead}- ${lines.join(`${newline}  `)}${newline}`, { encoding, bom: false });
  const append = () => Deno.writeFileSync(inbox, item, { append: true, mode: 0o600 });
  attempting(`write ${inbox}`, () => withFileLock(inbox, append));
}

export const noteQuick = defineTool({
  name: "note_quick",
  description: "Add a one-off note to the journal's inbox.md.",
  manual:
    "`journal_list` and `journal_search` show it. Needs no approval. Appends `- [YYYY-MM-DD HH:MM] text` to `data/inbox.md`; further lines are indented.",
  impact: "add",
  input: { content: z.string() },
  unaudited: ["content"],
  plan(_, { content }, { server }) {
    requireText(content);
    const inbox = inboxOf(server);
    return {
      preview: { title: `Add a note to ${inbox}`, body: content },
      approval: undefined,
      async apply() {
        const minute = toTheMinute(localTime());
        await appendItem(inbox, `[${minute}] ${content.trim()}`.split(/\r\n?|\n/));
        return `Note saved to ${inbox}`;
      },
    };
  },
});
