import type { Group } from "../../gate/tool.ts";
import { journalAdd, journalExport, journalList, journalSearch, journalStats } from "./entries.ts";
import { noteQuick } from "./note_quick.ts";

export const group: Group = {
  summary: "A searchable journal and an inbox of quick notes, kept in personal-mcp's own folder.",
  tools: [journalAdd, journalList, journalSearch, journalStats, journalExport, noteQuick],
};
