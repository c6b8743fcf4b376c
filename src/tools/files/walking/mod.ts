import type { Tool } from "../../../gate/tool.ts";
import { fsDiskUsage } from "./disk_usage.ts";
import { fsFindDuplicates } from "./duplicates.ts";
import { fsFind, fsList } from "./list.ts";
import { fsListWithSizes } from "./list_with_sizes.ts";
import { fsSearch } from "./search.ts";
import { fsTree } from "./tree.ts";

export const walkingTools: readonly Tool[] = [
  fsList,
  fsListWithSizes,
  fsTree,
  fsSearch,
  fsFind,
  fsFindDuplicates,
  fsDiskUsage,
];
