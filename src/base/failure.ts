/**
 * Says who can fix a failure: the caller (`input`, `limit`, `conflict`), the person (`config`, `refused`,
 * `denied`), the machine or a remote service (`system`), or the maintainers (`internal`).
 */
export type FailureKind =
  | "input"
  | "limit"
  | "conflict"
  | "config"
  | "refused"
  | "denied"
  | "cancelled"
  | "system"
  | "internal";

/** An expected failure. Its message says what happened and what to do next, and is shown as it is. */
export class Failure extends Error {
  /** The message names the problem itself, so no "Error:" is put before it. */
  readonly verbatim: boolean;

  constructor(readonly kind: FailureKind, message: string, { verbatim = false } = {}) {
    super(message);
    this.verbatim = verbatim || kind === "refused" || kind === "denied";
  }
}

const OS_REASONS: Readonly<Record<string, string>> = {
  ENOENT: "it does not exist",
  ENOTDIR: "part of the path is a file, not a folder",
  EISDIR: "it is a folder",
  EEXIST: "it already exists",
  ENOTEMPTY: "the folder is not empty",
  EACCES: "the operating system denies access; check its permissions",
  EPERM: "the operating system denies access; check its permissions",
  EROFS: "the file system is read-only",
  ENOSPC: "the disk is full; free some space and try again",
  EDQUOT: "the disk quota is used up; free some space and try again",
  ELOOP: "its symbolic links form a loop",
  ENAMETOOLONG: "the name is too long",
  EBUSY: "another program has it locked; close that program and try again",
};

/** The errno name that Deno and Node attach to an operating-system error. */
export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

export function isMissing(error: unknown): boolean {
  return error instanceof Deno.errors.NotFound || error instanceof Deno.errors.NotADirectory;
}

/** Words any thrown value as a Failure. `action` completes "cannot …", as in "read /a/b". */
export function asFailure(error: unknown, action?: string): Failure {
  if (error instanceof Failure) return error;
  if (!(error instanceof Error)) return new Failure("internal", String(error));
  if (error.name === "AbortError") return new Failure("cancelled", "The call was cancelled.");
  const lead = action === undefined ? "" : `cannot ${action}: `;
  if (error instanceof Deno.errors.NotCapable) {
    const lacking = error.message.replace(/, (run again|specify the required).*/s, "");
    const fix = "A personal binary must be built again for new folders or programs " +
      "(deno task compile --config FILE), and only the general binary can make links and open terminals.";
    return new Failure("refused", `${lead}this build lacks a Deno permission (${lacking}). ${fix}`);
  }
  const code = errorCode(error);
  if (code === undefined) return new Failure("internal", lead + error.message);
  const reason = action === undefined ? error.message : OS_REASONS[code] ?? error.message;
  return new Failure(isMissing(error) ? "input" : "system", `${lead}${reason}.`);
}

/** Runs synchronous I/O, wording an operating-system error as "cannot `action`: reason". */
export function attempting<T>(action: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw asFailure(error, action);
  }
}

/** The result of synchronous `work`, or undefined if it throws. For when the reason makes no difference. */
export function orUndefined<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
