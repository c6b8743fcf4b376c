import type { Group } from "../../gate/tool.ts";
import { shExec, shScript } from "./exec.ts";
import {
  shHistory,
  shSessionClose,
  shSessionInterrupt,
  shSessionList,
  shSessionRead,
  shSessionSend,
  shSessionStart,
} from "./session_tools.ts";
import { shSpawn, shSpawnKill, shSpawnList, shSpawnRead } from "./spawn.ts";

export const group: Group = {
  summary: "Commands, terminal sessions and background processes. Each command is parsed, judged part by " +
    "part, and confined by the operating system where that is possible.",
  tools: [
    ...[shExec, shScript],
    ...[
      shSessionStart,
      shSessionSend,
      shSessionRead,
      shSessionInterrupt,
      shSessionClose,
      shSessionList,
      shHistory,
    ],
    ...[shSpawn, shSpawnRead, shSpawnKill, shSpawnList],
  ],
};
