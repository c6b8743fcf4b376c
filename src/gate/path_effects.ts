/** The effects of naming a path. This is the only place that turns a string into a CheckedPath. */
import { basename, dirname, extname, join } from "node:path";
import { asFailure, Failure } from "../base/failure.ts";
import { absolutePath, isNetworkPath, isWithin } from "../platform/paths.ts";
import { lstatIfExists, realEntryPath, withLookAlikes } from "../platform/real_path.ts";
import type { Access, CheckedPath } from "../policy/paths.ts";
import { inScratch, realThroughScratch } from "./scratch_path.ts";
import type { Call } from "./call.ts";
import { Effect } from "./effect.ts";
import { runtimeOf } from "./runtime.ts";

/** An unexpanded variable or a quoted path must not become an oddly named folder in the root. */
const MEANT_AS_ABSOLUTE = /^([$%~][^\\/]*[\\/]|["'])/;

interface Resolving {
  /** Whether a link at the end of the path stands for its target (true) or for itself. */
  readonly follow: boolean;
  /** Whether the path need not exist yet. */
  readonly mayBeNew: boolean;
  /** Where a relative path starts. Left out: the allowed folder, if there is only one. */
  readonly from?: string;
}

export const reads = (path: string): Effect<CheckedPath> =>
  on(path, "read", { follow: true, mayBeNew: false });

export const readsFrom = (from: string | undefined, path: string): Effect<CheckedPath> =>
  on(path, "read", { follow: true, mayBeNew: false, from });

/** Creates a file or folder, or replaces a file's content. Through a link, it is the target that changes. */
export const writes = (path: string): Effect<CheckedPath<"write">> =>
  on(path, "write", { follow: true, mayBeNew: true });

/** Changes a file that is expected to exist. */
export const edits = (path: string): Effect<CheckedPath<"write">> =>
  on(path, "write", { follow: true, mayBeNew: false });

/** Puts a new entry at exactly this name, as the destination of a move does. */
export const creates = (path: string): Effect<CheckedPath<"write">> =>
  on(path, "write", { follow: false, mayBeNew: true });

/** Deletes an entry or moves it away. For a link, that is the link and never its target. */
export const removes = (path: string): Effect<CheckedPath<"delete">> =>
  on(path, "delete", { follow: false, mayBeNew: false });

function claim(call: Call, spelled: string, real: string): void {
  const { paths, server: { settings } } = call;
  call.claimed.add(real);
  const linked = settings.linkedStartUpFiles.some((target) => isWithin(real, target, paths.rules.os));
  // Any file in the home's settings folders might be run at start-up, so no grant covers writes there.
  const { home, os } = paths.rules;
  // The person's root counts, not a task's workspace, which the agent picks.
  const root = call.server.paths.rootOf(real) ?? real;
  const isSetting = isWithin(home, root, os) && isWithin(real, home, os) &&
    /^[\\/]?(\.|(Library|AppData|bin)([\\/]|$))/i.test(real.slice(home.length));
  if (linked || isSetting || (real !== spelled && paths.runsLater(spelled))) call.runsLater.add(real);
}

function on<A extends Access>(
  typed: string,
  access: A,
  { follow, mayBeNew, from }: Resolving,
): Effect<CheckedPath<A>> {
  return new Effect(access, (call) => {
    const { paths } = call;
    const { roots } = paths.rules;
    const deny = (reason: string) => new Failure("refused", `Access denied: ${typed}: ${reason}`);
    const given = absolutePath(
      typed,
      paths.rules,
      MEANT_AS_ABSOLUTE.test(typed) ? undefined : from ?? (roots.length === 1 ? roots[0] : undefined),
    );
    const named = inScratch(given, paths) ?? given;
    const byName = paths.rootOf(named) === undefined ? paths.refusal(named, access, false) : undefined;
    // Merely looking at a network path makes Windows log in to that host.
    if (byName !== undefined && isNetworkPath(named)) throw deny(byName);

    let spelled: string, real: string, info: Deno.FileInfo | undefined;
    try {
      spelled = mayBeNew && !follow
        ? join(withLookAlikes(dirname(named)), basename(named))
        : withLookAlikes(named);
      real = follow ? realThroughScratch(spelled, paths) : realEntryPath(spelled);
      info = lstatIfExists(real);
    } catch (error) {
      // For a forbidden path, the reason that it cannot be resolved would reveal what is there.
      const reason = paths.refusal(named, access, false);
      throw reason === undefined ? asFailure(error) : deny(reason);
    }
    // A new name without an extension may become a folder, so folder patterns apply to it.
    const isFolder = info?.isDirectory ?? (mayBeNew && extname(real) === "");
    // A link named .env is as secret as a file of that name, wherever it points.
    const hiddenByName = real !== spelled &&
      (paths.denial(spelled, isFolder, access)?.kind ?? "bulk") !== "bulk";
    const reason = paths.refusal(hiddenByName ? spelled : real, access, isFolder, info);
    if (reason !== undefined) throw deny(reason);
    if (spelled !== named) call.note(`No entry is spelled exactly ${typed}; used its look-alike ${spelled}.`);
    if (isFolder) paths.findLinkedCredentials();
    if (info?.isDirectory) runtimeOf(call).workers.followGitConfig();
    if (access !== "read") claim(call, spelled, real);
    return real as CheckedPath<A>;
  });
}
