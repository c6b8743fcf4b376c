/** Confinement on Linux. */
import { realPath } from "../../platform/real_path.ts";
import type { View } from "./view.ts";

/** The arguments that give a command only its view, its own processes and no privileges. */
export function bubblewrapArguments({ paths, network }: View, folder: string): string[] {
  const args = ["--unshare-all", ...network ? ["--share-net"] : [], "--cap-drop", "ALL"];
  const sealed = paths.has("/") ? [] : ["/"];
  for (const [path, access] of paths) {
    // Most systems make /bin and /lib links into /usr, and a link costs much less than a mount.
    const target = access === "read" && /^\/(s?bin|lib\d*)$/.test(path) ? realPath(path) : path;
    if (target !== path && target.startsWith("/usr/")) {
      if (!paths.has("/")) args.push("--symlink", target, path);
    } else if (access === "read") args.push("--ro-bind", path, path);
    else if (access === "write") args.push("--bind", path, path);
    // A device on a mount that allows none: opening it fails, so it is never taken for an empty file.
    else if (access === "hidden-file") args.push("--ro-bind", "/dev/null", path);
    else {
      args.push(...access === "hidden-folder" ? ["--perms", "0000"] : [], "--tmpfs", path);
      if (access !== "scratch") sealed.push(path);
    }
  }
  args.push("--proc", "/proc", "--dev", "/dev");
  // Build tools size their work by what they find there.
  if (network) args.push("--ro-bind-try", "/sys", "/sys");
  return [...args, ...sealed.flatMap((path) => ["--remount-ro", path]), "--chdir", folder];
}
