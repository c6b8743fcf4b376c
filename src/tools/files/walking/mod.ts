import type { Tool } from "../../../gate/tool.ts";

export const walkingTools: readonly Tool[] = [];
