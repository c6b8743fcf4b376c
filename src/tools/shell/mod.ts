import type { Group } from "../../gate/tool.ts";
import { execTools } from "./exec.ts";
import { sessionTools } from "./session_tools.ts";
import { spawnTools } from "./spawn.ts";

export const group: Group = {
  summary: "Commands, terminal sessions and background processes. Each command is parsed, judged part by " +
    "part, and confined by the operating system where that is possible.",
  tools: [...execTools, ...sessionTools, ...spawnTools],
};
