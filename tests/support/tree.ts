import { join } from "node:path";

/** Every entry under a folder with its content or link target, to show that nothing changed. */
export function treeOf(folder: string) {
  const entries = [...Deno.readDirSync(folder)].map(({ name, isDirectory, isSymlink, isFile }) => {
    const path = join(folder, name);
    if (isDirectory) return [name, treeOf(path)];
    return [
      name,
      isSymlink ? `-> ${Deno.readLinkSync(path)}` : isFile ? Deno.readTextFileSync(path) : "special",
    ];
  });
  return Object.fromEntries(entries);
}
