import { join } from "node:path";
import * as z from "zod";
import { attempting } from "../../base/failure.ts";
import { localTime, toTheMinute } from "../../base/local_time.ts";
import { withFileLock } from "../../base/own_files.ts";
import { encodeText, formatOf } from "../../base/text.ts";
import { defineTool } from "../../gate/tool.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import { requireText } from "./text.ts";

/** People edit the inbox by hand, so a note follows its encoding and line ending, and starts a line. */
async function appendItem(inbox: string, lines: readonly string[]): Promise<void> {
  const bytes = attempting(
    `read ${inbox}`,
    () => lstatIfExists(inbox) ? Deno.readFileSync(inbox) : new Uint8Array(),
  );
  const { encoding } = formatOf(bytes);
  const text = new TextDecoder(encoding).decode(bytes);
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const lead = text === "" || text.endsWith("\n") ? "" : newline;
  const item = await encodeText(`${lead}- ${lines.join(`${newline}  `)}${newline}`, { encoding, bom: false });
  const append = () => Deno.writeFileSync(inbox, item, { append: true, mode: 0o600 });
  attempting(`write ${inbox}`, () => withFileLock(inbox, append));
}

export const noteQuick = defineTool({
  name: "note_quick",
  description: "Add a one-off note to the person's inbox.md.",
  manual:
    "Needs no approval. Appends `- [YYYY-MM-DD HH:MM] text` to `data/inbox.md`; further lines are indented.",
  impact: "add",
  input: { content: z.string() },
  unaudited: ["content"],
  plan(_, { content }, { server }) {
    requireText(content);
    const inbox = join(server.settings.locations.data, "inbox.md");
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
