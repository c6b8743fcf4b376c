/** Times the bundle against its peers and the native tools. Linux only; see docs/performance.md. */
import { checkpointProject, checkpointTree } from "./checkpoint_rows.ts";
import { runRows } from "./command_line.ts";
import { crowded, echo } from "./command_rows.ts";
import { searchDocuments } from "./document_rows.ts";
import { floor } from "./floor_rows.ts";
import { job } from "./job_rows.ts";
import { jobs } from "./jobs/rows.ts";
import * as small from "./small_rows.ts";
import { query } from "./table_rows.ts";
import * as tree from "./tree_rows.ts";

await runRows("bench", {
  "start": small.start,
  "memory": small.memory,
  "read": small.read,
  "terminal": small.terminal,
  "list": small.list,
  "edit": small.edit,
  "git": small.git,
  "echo": echo,
  "crowded": crowded,
  "checkpoint": checkpointProject,
  "checkpoint-tree": checkpointTree,
  "find-first": tree.findFirst,
  "find-later": tree.findLater,
  "search-first": tree.searchFirst,
  "search-later": tree.searchLater,
  "search-restart": tree.searchRestart,
  "search-unwatched": tree.searchUnwatched,
  "search-documents": searchDocuments,
  "query": query,
  "usage": tree.usage,
  "duplicates": tree.duplicates,
  "read-during-search": tree.readDuringSearch,
  "job": job,
  "jobs": jobs,
  "floor": floor,
});
