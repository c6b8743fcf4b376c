import * as z from "zod";
import { Failure } from "../../../base/failure.ts";
import { reads } from "../../../gate/path_effects.ts";
import { defineTool } from "../../../gate/tool.ts";
import { readText } from "./read_text.ts";

/** Room under the output cap for the notes that follow the text. */
const NOTE_BYTES = 1000;
const UNCAPPED_BYTES = 64 * 1024 * 1024;

const lineCount = z.int().min(0).optional();

export const fsRead = defineTool({
  name: "fs_read",
  description:
    "Read text or a document (PDF, Office, OpenDocument, RTF, EPUB, notebook). Choose lines with offset and limit, head or tail.",
  manual:
    "`head` and `tail` cost only what they return, whatever the file's size. A result that does not fit " +
    "ends with the `offset` to continue from, or the `byte_offset` inside a very long line. A byte order mark " +
    "decides the encoding; otherwise `encoding` does (default UTF-8). A binary file gives its size and hash. " +
    "`max_size_mb` refuses a larger file. For `pages`, `sheet` and `range`, see [Documents](../documents.md).",
  impact: "read",
  core: true,
  input: {
    path: z.string(),
    offset: lineCount.describe("First line, from 1"),
    limit: lineCount,
    head: lineCount,
    tail: lineCount,
    byte_offset: lineCount,
    encoding: z.string().optional(),
    max_size_mb: z.number().min(0).optional(),
    pages: z.string().optional().describe("Or slides: 2-5"),
    sheet: z.string().optional(),
    range: z.string().optional().describe("Sheet: B2:D20"),
  },
  effects: ({ path }) => reads(path),
  async run(
    path,
    { offset, limit, head, tail, byte_offset, encoding, max_size_mb, pages, sheet, range },
    call,
  ) {
    const ways = [head, tail, offset ?? limit ?? byte_offset].filter((way) => way !== undefined);
    if (ways.length > 1 || (offset !== undefined && byte_offset !== undefined)) {
      throw new Failure(
        "input",
        "Give only one of head, tail, offset and byte_offset; limit goes with the last two.",
      );
    }
    const { text, note } = await readText(call, {
      path,
      encoding,
      maxSizeMb: max_size_mb,
      offset: offset || 1,
      limit: head ?? limit,
      tail,
      byteOffset: byte_offset,
      budget: call.caller.uncapped ? UNCAPPED_BYTES : call.maxOutputBytes - NOTE_BYTES,
    }, { pages, sheet, range });
    if (note) call.note(note);
    return { text, scanned: text };
  },
});
