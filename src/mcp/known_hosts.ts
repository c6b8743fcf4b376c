/** The hosts whose forms we have seen, by the name that they give. `deno task test:hosts` checks each figure. */
import type { Window } from "../approval/form_text.ts";

export interface KnownHost {
  readonly window: Window;
  /** Follows the meaning of `session`. */
  readonly sessionRemark?: string;
}

export const KNOWN_HOSTS: ReadonlyMap<string, KnownHost> = new Map([
  // It cuts each line at the terminal's width, and shows three lines of a longer message.
  ["claude-code", { window: { lines: 4, columns: 73 } }],
  // It drops the options, then the end of the message, with no mark. Its daemon keeps us running.
  ["codex-mcp-client", { window: { lines: 11, columns: 75 }, sessionRemark: ", even if you quit Codex" }],
]);

/** opencode drops all after line 2,000 of a result. This leaves room for notes. */
export const MAX_RESULT_LINES: ReadonlyMap<string, number> = new Map([["opencode", 1900]]);
