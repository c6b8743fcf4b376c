/**
 * An action is applied in two jobs. `prepare` does everything that is slow or needs space, under scratch
 * names; `commit` checks once more and makes it visible. If either fails, or the process dies, `settle` finds
 * out whether it happened and removes the scratch files. History records each stage before it starts.
 */
import { dirname, join } from "node:path";
import type { JobContext } from "../../workers/job.ts";
import type { FileAction } from "../file_action.ts";
import type { Draft } from "./draft.ts";

/** An action as it passes through these jobs. */
export interface Attempt<Action extends FileAction = FileAction> {
  readonly action: Action;
  /** Names the scratch files, and what history keeps. */
  readonly token: string;
  /** How it is committed. Missing until that is known. */
  readonly method?: "rename" | "draft" | "in_place" | "direct";
  readonly bytes?: Uint8Array;
  /** Set when a rename cannot work: across volumes, or if the draft cannot get the file's attributes. */
  readonly withoutRename?: boolean;
  readonly draft?: Draft;
  /** Asks `prepare` to leave the syncing of a draft to its caller. The result has it if there is one to sync. */
  readonly syncLater?: boolean;
}

/**
 * When a whole file is written from given bytes, the method can be recorded in advance. If `prepare` picks
 * the same one, it commits at once, which saves a round trip.
 */
export function expectedMethod(action: FileAction): Attempt["method"] {
  if (!("source" in action) || action.source.type !== "given") return undefined;
  return action.op === "create" || (action.offset === 0 && action.keep && action.oldTime !== undefined)
    ? "draft"
    : undefined;
}

/** Temporary names beside `path`: `draft` for the new entry, `trash` for the one being removed. */
export function scratchBeside(path: string, token: string): { draft: string; trash: string } {
  const stem = join(dirname(path), `.personal-mcp-${token}`);
  return { draft: `${stem}.new`, trash: `${stem}.old` };
}

export const ACROSS_VOLUMES = "across volumes";

export interface ActionHandler<Action extends FileAction> {
  prepare(attempt: Attempt<Action>, context: JobContext): Attempt<Action>;
  /** Returns the action as it happened. */
  commit(attempt: Attempt<Action>, context: JobContext): Action | typeof ACROSS_VOLUMES;
  /** Returns the action if it happened. Safe to run twice. */
  settle(attempt: Attempt<Action>, context: JobContext): Action | undefined;
}
