import type { Settings } from "../config/settings.ts";
import { isWithin } from "../platform/paths.ts";
import { globalIgnoreFile } from "./global_ignore_file.ts";

/** All that Deno lets a worker touch. Workers get no run, net, env, sys or ffi permission. */
export function workerAccess(
  settings: Settings,
  ignoreFile = globalIgnoreFile(settings),
): { read: string[]; write: string[] } {
  const { readonly, os, scratch } = settings.pathRules;
  const roots = [...settings.pathRules.roots, ...scratch ? [scratch] : []];
  const { history } = settings.locations;
  const writable = roots.filter((root) => !readonly.some((folder) => isWithin(root, folder, os)));
  return {
    read: [...roots, history, ignoreFile],
    write: settings.readOnly ? [history] : [...writable, history],
  };
}
