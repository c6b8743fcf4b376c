import type { Tool } from "../../../gate/tool.ts";

export const changingTools: readonly Tool[] = [];
