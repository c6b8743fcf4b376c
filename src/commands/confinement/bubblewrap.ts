/** Confinement on Linux. */
import { join } from "node:path";
import { writeOwnFile } from "../../base/own_files.ts";
import { entryAt } from "../../base/presence.ts";
import { realPath } from "../../platform/real_path.ts";
import type { View } from "./view.ts";

/** An ordinary file that nobody may open, to mount over hidden ones. Archivers would pack a device without a word. */
export function standInFile(dataFolder: string): string {
  const path = join(dataFolder, "hidden-file");
  const mode = entryAt(path)?.mode ?? undefined;
  if (mode === undefined) writeOwnFile(path, "This file is hidden.\n");
  if (mode === undefined || mode & 0o777) Deno.chmodSync(path, 0);
  return path;
}

/** The arguments that give a command only its view, its own processes and no privileges. */
export function bubblewrapArguments(
  { paths, sources, network }: View,
  folder: string,
  standIn: string,
): string[] {
  const args = ["--unshare-all", ...network ? ["--share-net"] : [], "--cap-drop", "ALL"];
  const sealed = paths.has("/") ? ["/dev"] : ["/", "/dev"];
  const own = ["--proc", "/proc", "--dev", "/dev"];
  if (!paths.has("/")) args.push(...own);
  for (const [path, access] of paths) {
    // Most systems make /bin and /lib links into /usr, and a link costs much less than a mount.
    const target = access === "read" && /^\/(s?bin|lib\d*)$/.test(path) ? realPath(path) : path;
    if (target !== path && target.startsWith("/usr/")) {
      if (!paths.has("/")) args.push("--symlink", target, path);
    } else if (access === "read") args.push("--ro-bind", sources?.get(path) ?? path, path);
    else if (access === "write") args.push("--bind", sources?.get(path) ?? path, path);
    else if (access === "hidden-file") args.push("--ro-bind", standIn, path);
    else {
      args.push(...access === "hidden-folder" ? ["--perms", "0000"] : [], "--tmpfs", path);
      sealed.push(path);
    }
    if (path === "/") args.push(...own);
  }
  // Build tools size their work by what they find there.
  if (paths.has("/etc")) args.push("--ro-bind-try", "/sys", "/sys");
  return [...args, ...sealed.flatMap((path) => ["--remount-ro", path]), "--chdir", folder];
}
