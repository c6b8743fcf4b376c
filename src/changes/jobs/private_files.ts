import { Buffer } from "node:buffer";
import { dirname, join } from "node:path";
import { attempting, Failure } from "../../base/failure.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import type { JobContext } from "../../workers/job.ts";
import { createFile, isStillReal, removeEntry, setMode } from "./disk.ts";

/** More files than this are not each waited for until they reach the disk. */
const SYNCED_FILES = 10;

/** Makes each file, in order, hold its text and be its owner's alone, as its folder is. Undefined deletes. */
export function writePrivate(
  { folder, files }: {
    folder: string;
    files: readonly (readonly [name: string, text: string | undefined])[];
  },
  context: JobContext,
): void {
  for (const [name, text] of files) {
    const path = join(folder, name);
    attempting(`write ${path}`, () => {
      if (!isStillReal(path, context) || lstatIfExists(path)?.isSymlink) {
        throw new Failure("refused", `${path} leads elsewhere through a link.`);
      }
      const existing = lstatIfExists(path);
      if (existing?.isFile === false) throw new Failure("refused", `${path} is not a file.`);
      if (text === undefined) return removeEntry(path);
      const parent = dirname(path);
      if (parent !== folder) {
        Deno.mkdirSync(parent, { recursive: true, mode: 0o700 });
        setMode(parent, 0o700);
      }
      const bytes = Buffer.from(text);
      if (existing?.size === bytes.length && bytes.equals(Deno.readFileSync(path))) {
        return setMode(path, 0o600);
      }
      const draft = join(parent, `tmp_${crypto.randomUUID()}`);
      try {
        createFile(draft, [bytes], { mode: 0o600, sync: files.length <= SYNCED_FILES });
        Deno.renameSync(draft, path);
      } catch (error) {
        removeEntry(draft);
        throw error;
      }
    });
  }
}
