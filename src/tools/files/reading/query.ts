import * as z from "zod";
import { reads } from "../../../gate/path_effects.ts";
import { defineTool } from "../../../gate/tool.ts";

const MAX_FILES = 100;
const QUERY_TIMEOUT_MS = 20_000;

export const fsQuery = defineTool({
  name: "fs_query",
  description:
    "Run a SQLite SELECT over CSV, TSV and spreadsheets. Tables are named after the files or sheets.",
  manual:
    "The header row names the columns. `decimal` settles whether `1,234` has a decimal comma, where the file " +
    "does not. See [Changing and querying documents](../changing-documents.md#ask-a-table).",
  impact: "read",
  input: {
    paths: z.array(z.string()).min(1).max(MAX_FILES),
    sql: z.string().min(1).max(100_000),
    encoding: z.string().optional(),
    decimal: z.enum([".", ","]).optional(),
  },
  effects: ({ paths }) => paths.map(reads),
  async run(paths, { sql, encoding, decimal }, call) {
    const { text, notes } = await call.job("tables.query", {
      paths,
      sql,
      encoding,
      decimal,
      timeoutMs: QUERY_TIMEOUT_MS,
    });
    for (const note of notes) call.note(note);
    return text;
  },
});
