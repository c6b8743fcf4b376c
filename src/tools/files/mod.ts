import type { Group } from "../../gate/tool.ts";
import { fsCompress } from "./changing/compress.ts";
import { fsDelete, fsDeleteBatch, fsDeleteDirectory } from "./changing/delete.ts";
import { fsEdit, fsEditAdvanced, fsEditBatch } from "./changing/edit.ts";
import { fsEditCells } from "./changing/edit_cells.ts";
import { fsExtract } from "./changing/extract.ts";
import { fsBatch, fsCreateDirectory, fsMove } from "./changing/organise.ts";
import { fsReplace } from "./changing/replace.ts";
import { fsSnapshot } from "./changing/snapshot.ts";
import { fsWrite, fsWriteBatch } from "./changing/write.ts";
import { workflowPrompts } from "./prompts.ts";
import { fsDiff } from "./reading/diff.ts";
import { fsInfo } from "./reading/info.ts";
import { fsListAllowed } from "./reading/list_allowed.ts";
import { fsQuery } from "./reading/query.ts";
import { fsRead } from "./reading/read.ts";
import { fsReadMedia } from "./reading/read_media.ts";
import { fsReadMulti } from "./reading/read_multi.ts";
import { fsDiskUsage } from "./walking/disk_usage.ts";
import { fsFindDuplicates } from "./walking/duplicates.ts";
import { fsFind, fsList } from "./walking/list.ts";
import { fsListWithSizes } from "./walking/list_with_sizes.ts";
import { fsSearch } from "./walking/search.ts";
import { fsTree } from "./walking/tree.ts";

export const group: Group = {
  summary:
    "Read, search and change files inside the allowed folders. Every change is approved first and can be undone.",
  tools: [
    fsListAllowed,
    fsRead,
    fsReadMulti,
    fsReadMedia,
    fsQuery,
    fsInfo,
    fsDiff,
    fsList,
    fsListWithSizes,
    fsTree,
    fsSearch,
    fsFind,
    fsFindDuplicates,
    fsDiskUsage,
    fsWrite,
    fsWriteBatch,
    fsEdit,
    fsEditAdvanced,
    fsEditBatch,
    fsEditCells,
    fsReplace,
    fsCreateDirectory,
    fsMove,
    fsBatch,
    fsDelete,
    fsDeleteBatch,
    fsDeleteDirectory,
    fsSnapshot,
    fsCompress,
    fsExtract,
  ],
  prompts: workflowPrompts,
};
