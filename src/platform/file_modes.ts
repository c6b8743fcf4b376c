import type { Os } from "./host.ts";

/** Why an entry that is marked read-only is not changed, even by an administrator. Undefined if it is not. */
export function readOnlyReason({ mode, isDirectory }: Deno.FileInfo, os: Os): string | undefined {
  if (mode === null || (mode & 0o222) !== 0) return undefined;
  // On a Windows folder the attribute only marks it as customised.
  if (os === "windows") {
    return isDirectory ? undefined : "the file is read-only; `attrib -r` makes it writable";
  }
  return `${isDirectory ? "its folder" : "the file"} is read-only; \`chmod u+w\` makes it writable`;
}
