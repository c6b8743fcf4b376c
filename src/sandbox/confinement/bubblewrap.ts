/** Confinement on Linux. */
import type { View } from "./view.ts";

/** The arguments that give a command only its view, its own processes and no privileges. */
export function bubblewrapArguments({ paths, network }: View, folder: string): string[] {
  const args = ["--unshare-all", ...network ? ["--share-net"] : [], "--cap-drop", "ALL"];
  const sealed = paths.has("/") ? [] : ["/"];
  for (const [path, access] of paths) {
    if (access === "read") args.push("--ro-bind", path, path);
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
