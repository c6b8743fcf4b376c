/** Takes the ids of a large repository's files from its index, so that they need not be read. */
import { readFileSync } from "node:fs";
import { orUndefined } from "../../../base/failure.ts";
import { indexEntries } from "../../../git/index_file.ts";
import type { Contents } from "./contents.ts";
import type { Item, Tree } from "./tree.ts";

/** With one of these attributes, what git stores may differ from what is in the file. */
const CONVERTING = /^[^#\n]*\s(text|eol|crlf|filter|ident|working-tree-encoding)(=|\s|$)/m;

function mayConvert(tree: Tree, files: readonly Item[]): boolean {
  return files.filter(({ relative }) => relative.endsWith("attributes")).some(({ relative }) =>
    /(^|\/)\.gitattributes$|^\.git\/info\/attributes$/.test(relative) &&
    CONVERTING.test(orUndefined(() => Deno.readTextFileSync(tree.pathOf(relative))) ?? " text")
  );
}

/** `files` are all of the tree's. A file counts only if its inode and change time are as git saw them, too. */
export function identifyFromIndex(tree: Tree, files: readonly Item[], contents: Contents): void {
  const index = tree.find(".git/index")?.version;
  if (index?.kind !== "file" || !index.stamp || mayConvert(tree, files)) return;
  // A file that changed in the second in which the index was written may have changed after git read it.
  const written = Math.floor(index.stamp.modified / 1000) * 1000;
  let [folderName, folder] = ["", tree.top];
  orUndefined(() => {
    for (const entry of indexEntries(readFileSync(tree.pathOf(".git/index")))) {
      const { name } = entry;
      const cut = name.lastIndexOf("/") + 1;
      if (cut !== folderName.length || !name.startsWith(folderName)) {
        folderName = name.slice(0, cut);
        folder = tree.find(folderName.slice(0, -1));
      }
      const version = folder?.children?.get(name.slice(cut))?.version;
      const stamp = version?.kind === "file" ? version.stamp : undefined;
      if (!version || !stamp?.settled || stamp.changed >= written || !entry.describes(stamp)) continue;
      const { id } = entry;
      if (contents.isInGit(id)) [version.id, version.held] = [id, "git"];
    }
  });
}
