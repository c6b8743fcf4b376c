import type { Tool } from "../../../gate/tool.ts";
import { fsCompress } from "./compress.ts";
import { fsDelete, fsDeleteBatch, fsDeleteDirectory } from "./delete.ts";
import { fsEdit, fsEditAdvanced, fsEditBatch } from "./edit.ts";
import { fsExtract } from "./extract.ts";
import { fsBatch, fsCreateDirectory, fsMove } from "./organise.ts";
import { fsSnapshot } from "./snapshot.ts";
import { fsWrite, fsWriteBatch } from "./write.ts";

export const changingTools: readonly Tool[] = [
  fsWrite,
  fsWriteBatch,
  fsEdit,
  fsEditAdvanced,
  fsEditBatch,
  fsCreateDirectory,
  fsMove,
  fsBatch,
  fsDelete,
  fsDeleteBatch,
  fsDeleteDirectory,
  fsSnapshot,
  fsCompress,
  fsExtract,
];
