import type { Tool } from "../../../gate/tool.ts";

export const readingTools: readonly Tool[] = [];
