import { FORMAT_1 } from "./format_1.ts";
import { CONSOLE_CHANGES } from "./format_2/console.ts";
import { EXPIRED_ACTIONS } from "./format_2/expired_actions.ts";
import { GRANT_CHANGES } from "./format_2/grants.ts";
import { UNRECORDED_COMMANDS } from "./format_2/unrecorded_commands.ts";

const FORMAT_2 = [
  GRANT_CHANGES,
  CONSOLE_CHANGES,
  EXPIRED_ACTIONS,
  UNRECORDED_COMMANDS,
];

/** Entry N takes a store from format N to N + 1. Released entries never change: add a new one. */
export const MIGRATIONS: readonly string[] = [FORMAT_1, FORMAT_2.join("")];
