/** "We have moved. Change our address in all documents, and tell me which have the old one, PDFs included." */
import assert from "node:assert/strict";
import { cpSync, globSync } from "node:fs";
import { join, relative } from "node:path";
import { run } from "../../ship/project.ts";
import { captured } from "../measure.ts";
import { filesystemReadAll, filesystemReplace, type Job, type Route } from "./job.ts";
import { makeOfficeFolder } from "./office_folder.ts";

const [OLD, NEW] = ["12 Harbour Street", "48 Mill Lane"];

const moved = (text: string): string => text.replaceAll(OLD, NEW);
const filesIn = (matches: string): string[] => [...new Set(captured(matches, /^([^:\n]+\.\w+):/gm))];

const ours: Route = async (session) => {
  const { folder } = session;
  const matches = await session.call("fs_search", { path: folder, pattern: OLD });
  const edits = filesIn(matches).filter((path) => !path.endsWith(".pdf"))
    .map((path) => ({ path: join(folder, path), old_str: OLD, new_str: NEW, replace_all: true }));
  await session.call("fs_edit_batch", { edits });
  return filesIn(matches);
};

const filesystem: Route = async (session) => {
  const files = await filesystemReadAll(session, session.folder, "**/*.md");
  await filesystemReplace(session, files, moved);
  return [...files].filter(([, text]) => text.includes(OLD)).map(([path]) => relative(session.folder, path))
    .sort();
};

const FIND = `find . -type f -printf '%P\\n' | while read -r f; do case $f in
  *.pdf) pdftotext "$f" - ;;
  *.docx) unzip -p "$f" 'word/*.xml' ;;
  *.xlsx) unzip -p "$f" 'xl/*.xml' ;;
  *) cat "$f" ;;
esac | sed 's/<\\/\\(w:p\\|si\\)>/\\n/g; s/<[^>]*>//g' | grep -iH --label="$f" '${OLD}'; done; true`;

const REPLACE = `import sys, zipfile
swap = lambda data: data.replace(b"${OLD}", b"${NEW}")
for path in sys.argv[1:]:
    if path.endswith(".md"):
        data = open(path, "rb").read()
        open(path, "wb").write(swap(data))
        continue
    with zipfile.ZipFile(path) as old: parts = [(part, old.read(part)) for part in old.infolist()]
    with zipfile.ZipFile(path, "w") as new:
        for part, data in parts: new.writestr(part, swap(data))
print("done")`;

/** Its own search skips PDFs, and reports that it is complete while it is still reading Office files. */
const commander: Route = async (session) => {
  const found = filesIn(await session.commanderShell(FIND));
  const paths = found.filter((path) => !path.endsWith(".pdf")).map((path) => `'${path}'`);
  await session.commanderShell(`python3 -c '${REPLACE}' ${paths.join(" ")}`);
  return found;
};

const PRINT_CELLS = `import sys, openpyxl
for sheet in openpyxl.load_workbook(sys.argv[1]): print(sheet.title, list(sheet.values))`;

/** As programs other than the servers read it. */
function textOf(path: string): Promise<string> {
  if (path.endsWith(".pdf")) return run("pdftotext", [path, "-"]);
  if (path.endsWith(".xlsx")) return run("/usr/bin/python3", ["-c", PRINT_CELLS, path]);
  return path.endsWith(".md")
    ? Deno.readTextFile(path)
    : run("pandoc", ["-t", "markdown", "--wrap=none", path]);
}

/** `base` is an empty folder to make the documents in. */
export async function documents(base: string): Promise<Job> {
  const original = await makeOfficeFolder(base, OLD);
  const list = (cwd: string) => globSync("*/*", { cwd }).sort();
  const texts = new Map<string, string>();
  for (const path of list(original)) texts.set(path, await textOf(join(original, path)));
  return {
    name: "Find and fix in documents",
    prepare: (folder) => Promise.resolve(cpSync(original, folder, { recursive: true })),
    routes: { ours, filesystem, commander },
    filesystemOnly: "Markdown files",
    async check(folder, answer, isPartial) {
      const found = [...texts].filter(([path, text]) =>
        text.includes(OLD) && (!isPartial || path.endsWith(".md"))
      )
        .map(([path]) => path);
      assert.deepEqual(answer, found);
      assert.deepEqual(list(folder), list(original));
      for (const [path, text] of texts) {
        if (found.includes(path) && !path.endsWith(".pdf")) {
          assert.equal(await textOf(join(folder, path)), moved(text), path);
        } else {
          assert.deepEqual(
            Deno.readFileSync(join(folder, path)),
            Deno.readFileSync(join(original, path)),
            path,
          );
        }
      }
    },
  };
}
