/** The policy for the entries inside a folder that is moved, copied, deleted or restored. */
import { Failure } from "../base/failure.ts";
import type { FileFacts } from "../platform/disk.ts";
import { pathsOf } from "../platform/paths.ts";
import type { Access, Denial, PathPolicy } from "./paths.ts";

export interface ContainedEntry {
  /** The folder that was named. */
  readonly folder: string;
  /** Where the entry is and where it will be. Either is missing if that end is history. */
  readonly source: string | undefined;
  readonly target: string | undefined;
  readonly isFolder: boolean;
  readonly facts?: FileFacts;
}

export function hiddenContentsFailure(folder: string, rule: string): Failure {
  return new Failure(
    "refused",
    `Access denied: ${folder} holds entries that are hidden from tools (${rule}), so it cannot be moved or ` +
      "deleted whole. Take its other entries one by one, or leave it to the person.",
  );
}

/** Packages ship test keys and certificate bundles, which match `paths_deny` and are not the person's secrets. */
function inDependencies(path: string, paths: PathPolicy): boolean {
  const root = paths.rootOf(path) ?? path;
  const { dirname, relative } = pathsOf(paths.rules.os);
  if (/[\\/](site|dist)-packages[\\/]/.test(path.slice(root.length))) return true;
  for (let above = dirname(path); above.length > root.length; above = dirname(above)) {
    if (paths.denial(above, true, "delete")?.kind === "bulk" || paths.skips(relative(root, above), true)) {
      return true;
    }
  }
  return false;
}

/** Throws if the entry blocks the operation. A `hidden` one is included, and stays denied at both ends. */
export function checkContainedEntry(
  { folder, source, target, isFolder, facts }: ContainedEntry,
  paths: PathPolicy,
): "hidden" | "plain" {
  const denialAt = (path: string | undefined, access: Access): Denial | undefined => {
    const denial = path === undefined ? undefined : paths.denial(path, isFolder, access);
    return denial?.kind === "bulk" ? undefined : denial;
  };
  // On another volume, a hard link would become a copy that nothing hides.
  const leaving = denialAt(source, "delete") ??
    (source && facts ? paths.linkDenial(source, facts) : undefined);
  const arriving = denialAt(target, "write");
  if (!leaving && !arriving) return "plain";
  const staysSecret = (source === undefined || leaving?.kind === "secret") &&
    (target === undefined || denialAt(target, "read")?.kind === "secret");
  if (staysSecret && [source, target].every((path) => path === undefined || inDependencies(path, paths))) {
    return "hidden";
  }
  if (leaving) throw hiddenContentsFailure(folder, leaving.rule);
  throw new Failure("refused", `Access denied: ${target} would be hidden from tools (${arriving?.rule}).`);
}
