/**
 * An action is taken in two jobs. `prepare` does all that is slow or needs space, under scratch names;
 * `commit` checks once more and makes it visible. If either fails, or the process dies, `settle` finds out
 * whether it happened and clears the scratch names away. History records each stage before it starts.
 */
import { dirname, join } from "node:path";
import type { JobContext } from "../../workers/job.ts";
import type { FileAction } from "../file_action.ts";
import type { Draft } from "./draft.ts";

export interface Attempt<Action extends FileAction = FileAction> {
  readonly action: Action;
  /** Names the scratch files, and what history keeps. */
  readonly token: string;
  /** How it is committed. Missing until that is known. */
  readonly method?: "rename" | "draft" | "in_place" | "direct";
}

export interface Preparation {
  readonly bytes?: Uint8Array;
  /** A rename will not do: its ends are on different volumes, or the draft cannot take the file's attributes. */
  readonly withoutRename?: boolean;
}

export interface Prepared<Action extends FileAction = FileAction> extends Attempt<Action> {
  readonly draft?: Draft;
}

/**
 * For the commonest action, a whole file of given bytes, all that recovery needs is known from the start.
 * If `prepare` comes to the same method, it commits at once, which saves a round trip.
 */
export function foreseenMethod(action: FileAction): Attempt["method"] {
  if (!("source" in action) || action.source.type !== "given") return undefined;
  return action.op === "create" || (action.offset === 0 && action.keep && action.oldTime !== undefined)
    ? "draft"
    : undefined;
}

/** The names that an action uses beside `path` while it runs: for what is coming, and for what is going. */
export function scratchBeside(path: string, token: string): { draft: string; trash: string } {
  const stem = join(dirname(path), `.personal-mcp-${token}`);
  return { draft: `${stem}.new`, trash: `${stem}.old` };
}

export const ACROSS_VOLUMES = "across volumes";

export interface Performer<Action extends FileAction> {
  prepare(attempt: Attempt<Action> & Preparation, context: JobContext): Prepared<Action>;
  /** Returns the action as it happened. */
  commit(prepared: Prepared<Action>, context: JobContext): Action | typeof ACROSS_VOLUMES;
  /** Returns the action if it happened. Running it twice does no harm. */
  settle(attempt: Attempt<Action>, context: JobContext): Action | undefined;
}
