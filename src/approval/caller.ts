import type { Config } from "../config/schema.ts";
import type { ApprovalRequest, Decision } from "./request.ts";

/** What the person approved in advance for a delegated task. Such calls never prompt. */
export interface Delegation {
  /** The only folder that the calls can see. A real path. */
  readonly folder: string;
  /** `write` covers what a session grant would; `delete` also covers deletes that history can undo. */
  readonly allows: "read" | "write" | "delete";
  /** History files every change under this id, so that one undo reverts them all. */
  readonly changeId: string;
}

/** The reply to an earlier `ask` result. */
export interface Answer {
  readonly token: string;
  /** Missing when no choice was made. */
  readonly decision: Decision | undefined;
  /** How the form was closed, if it was closed with no choice. A host may do that without showing it. */
  readonly closed?: "decline" | "cancel";
}

/** What is known of the form in which a caller asks. */
export interface Form {
  /** The host is one that we have seen show forms. */
  readonly familiar: boolean;
  showsAll(request: ApprovalRequest): boolean;
}

/** Who is calling, and how they can be reached. */
export interface Caller {
  /** Tickets, grants and cut-off output belong to a principal. */
  readonly principal: string;
  /** What an MCP client calls itself. It is not verified. */
  readonly client?: string;
  /** Lowers `security.max_output_bytes`, for a model that takes little at once. */
  readonly maxBytes?: number;
  readonly signal?: AbortSignal;
  progress?(message: string): void;
  /** The caller can put a question to the person, and its answer counts as theirs. */
  readonly canAsk?: boolean;
  /** The caller is itself one of the person's channels, so it is asked whatever `approval.channels` says. */
  readonly channel?: "terminal" | "console";
  readonly form?: Form;
  readonly answer?: Answer;
  /** How much of the host's time limit has gone in waiting for a form. */
  readonly waitedMs?: number;
  readonly delegation?: Delegation;
  /** For a caller that has no use for `output_more`, such as a terminal. */
  readonly uncapped?: boolean;
  /** For a host that cuts a result by its lines. */
  readonly maxLines?: number;
}

/** What approval needs to know of a tool call. */
export interface AskingCall {
  readonly tool: string;
  readonly caller: Caller;
  readonly config: Config;
  readonly signal: AbortSignal;
}
