import type { Group } from "../../gate/tool.ts";
import { changingTools } from "./changing/mod.ts";
import { workflowPrompts } from "./prompts.ts";
import { readingTools } from "./reading/mod.ts";
import { walkingTools } from "./walking/mod.ts";

export const group: Group = {
  summary:
    "Read, search and change files inside the allowed folders. Every change is approved first and can be undone.",
  tools: [...readingTools, ...walkingTools, ...changingTools],
  prompts: workflowPrompts,
};
