import type { Group } from "../../gate/tool.ts";

export const group: Group = { summary: "", tools: [] };
