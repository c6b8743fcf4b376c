import type { Tool } from "../../../gate/tool.ts";
import { fsDiff } from "./diff.ts";
import { fsInfo } from "./info.ts";
import { fsListAllowed } from "./list_allowed.ts";
import { fsRead } from "./read.ts";
import { fsReadMedia } from "./read_media.ts";
import { fsReadMulti } from "./read_multi.ts";

export const readingTools: readonly Tool[] = [
  fsListAllowed,
  fsRead,
  fsReadMulti,
  fsReadMedia,
  fsInfo,
  fsDiff,
];
