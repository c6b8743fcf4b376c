/** Files that OneDrive or iCloud keep only online. Opening one downloads it. */
import type { Os } from "./host.ts";

/** NTFS keeps a file up to this size in its directory record, where it takes no blocks. */
const NTFS_RESIDENT_BYTES = 1024;

export function hasCloudFiles(os: Os): boolean {
  return os !== "linux";
}

/** Deno shows no file attributes, but a placeholder has a size and takes no space. */
export function isCloudOnly({ size, blocks }: Pick<Deno.FileInfo, "size" | "blocks">, os: Os): boolean {
  return hasCloudFiles(os) && blocks === 0 && size > (os === "windows" ? NTFS_RESIDENT_BYTES : 0);
}
