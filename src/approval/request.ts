/** What the person is shown, and what their answer covers. Plain data: tickets store it. */

export interface FileDiff {
  readonly path: string;
  /** Unified-diff hunks, from the first `@@` line on. */
  readonly patch: string;
}

export interface Preview {
  /** One line that names the change, such as "Edit /repo/a.ts". */
  readonly title: string;
  /** Short facts, a line each. Of a command's, a small form shows only "Folder: …" for sure. */
  readonly details?: readonly string[];
  /** What the person must not miss, such as "This cannot be undone." A small form shows 60 characters. */
  readonly warnings?: readonly string[];
  /** Text to show whole and verbatim: a command, a prompt, a request body. */
  readonly body?: string;
  readonly diffs?: readonly FileDiff[];
}

export type Operation = "write" | "delete" | "execute" | "connect" | "remote" | "delegate";

/** The subject of a grant for every contained command in a folder. It covers file changes there too. */
export const CONTAINED = "contained commands and file changes";
/** The subject of a grant that was asked for ahead of time. It covers no delete. */
export const WRITES_ONLY = "writes";

/** One part of what a session grant would cover. */
export interface Scope {
  /** The folder that the grant covers, with all under it. Empty where folders do not apply. */
  readonly folder: string;
  /** The path that an existing grant must cover for this call. Defaults to `folder`. */
  readonly target?: string;
  /** Must be equal too: a program and subcommand, a host, a portal. */
  readonly subject?: string;
  /** A grant for this subject covers it too. */
  readonly orSubject?: string;
  /** For a command that runs without confinement. Such a grant ends when our tools change its folder. */
  readonly unconfined?: boolean;
}

export interface ApprovalNeed {
  readonly operation: Operation;
  /** The paths, commands or records concerned. */
  readonly resources: readonly string[];
  /**
   * The state that the plan depends on (content hashes, a resolved program), in any stable form. The gate adds
   * the tool and its arguments. If it changes before the change is made, the person is asked again.
   */
  readonly basis: string;
  /** Left out when the change must be approved on its own every time. */
  readonly session?: {
    /** Completes "Allow … for 60 minutes", such as "writes under /repo". */
    readonly label: string;
    readonly scopes: readonly Scope[];
  };
  /** For a delete: history can bring all of it back, and it touches nothing that runs later by itself. */
  readonly undoable?: boolean;
  /** The call asks for a grant itself rather than for a change, so even `once` leaves one behind. */
  readonly standing?: boolean;
}

export type Level = "once" | "session";
export type Decision = Level | "deny";
export type Channel = "client" | "dialog" | "terminal" | "console" | "code" | "agent";

export interface ApprovalRequest extends Omit<ApprovalNeed, "basis"> {
  readonly tool: string;
  readonly preview: Preview;
  readonly sessionMinutes: number;
}

export function decisionsFor(request: ApprovalRequest): Decision[] {
  return request.session ? ["once", "session", "deny"] : ["once", "deny"];
}

export function leavesGrant(request: ApprovalRequest, level: Level): boolean {
  return level === "session" || request.standing === true;
}
