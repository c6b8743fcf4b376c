import type { Group } from "../../gate/tool.ts";
import { journalDelete, journalEdit } from "./corrections.ts";
import { journalAdd, journalExport, journalList, journalSearch, journalStats } from "./entries.ts";
import { noteQuick } from "./inbox.ts";

export const group: Group = {
  summary: "A searchable journal and an inbox of quick notes, kept in personal-mcp's own folder.",
  tools: [
    journalAdd,
    journalList,
    journalSearch,
    journalEdit,
    journalDelete,
    journalStats,
    journalExport,
    noteQuick,
  ],
};
