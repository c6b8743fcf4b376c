import { isWithin, pathsOf } from "../platform/paths.ts";
import type { PathRules } from "./paths.ts";

/** Mount points that stand for a whole disk: macOS volumes, and Windows drives under WSL. */
const MOUNTED_DISK = /^\/(Volumes(\/[^/]+)?|System\/Volumes\/Data|mnt\/[a-z])$/;

/** A root that is too broad to serve over HTTP: a whole disk, the home folder, or a folder above it. */
export function broadRoot({ roots, home, os }: Pick<PathRules, "roots" | "home" | "os">): string | undefined {
  return roots.find((root) =>
    pathsOf(os).dirname(root) === root || MOUNTED_DISK.test(root) || isWithin(home, root, os)
  );
}
