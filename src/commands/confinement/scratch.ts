/** The folder in which confined commands keep what is theirs: their /tmp, and each project's caches. */
import { basename, join } from "node:path";
import { sha256 } from "../../base/digest.ts";
import { orUndefined } from "../../base/failure.ts";
import { entryAt, isPresent } from "../../base/presence.ts";

const DAY_MS = 86_400_000;
/** What has not changed, or not been used, for this long is removed. */
const KEPT_DAYS = { tmp: 7, "var-tmp": 7, shm: 7, run: 7, caches: 30, held: 30 };

export function madeFolder(path: string): string {
  if (!isPresent(path)) Deno.mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

export class Scratch {
  readonly top: string;

  /** `tmp` is `PathRules.scratch`. */
  constructor(readonly tmp: string) {
    this.top = join(tmp, "..");
  }

  /** Each project has its own, or a command in one could plant code for the builds of another. */
  cachesOf(project: string): string {
    const name = `${basename(project).replace(/[^\w.-]/g, "").slice(0, 30)}-${sha256(project).slice(0, 12)}`;
    const folder = madeFolder(join(this.top, "caches", name));
    Deno.utimeSync(folder, new Date(), new Date());
    return folder;
  }

  /** A new folder for files of ours that one command is given. The caller removes it. */
  privateFolder(): string {
    return Deno.makeTempDirSync({ dir: madeFolder(join(this.top, "run")) });
  }

  /** It never throws. */
  async removeOld(now = Date.now()): Promise<void> {
    for (const [name, days] of Object.entries(KEPT_DAYS)) {
      for (const path of entriesOf(join(this.top, name))) {
        if (!changedSince(path, now - days * DAY_MS)) await removeWhole(path).catch(() => {});
      }
    }
  }
}

function entriesOf(folder: string): string[] {
  return orUndefined(() => Array.from(Deno.readDirSync(folder), ({ name }) => join(folder, name))) ?? [];
}

/** By the change time, since a file that was moved or unpacked here keeps its old modification time. */
function changedSince(path: string, time: number): boolean {
  const info = entryAt(path);
  return (info?.ctime?.getTime() ?? 0) > time ||
    (info?.isDirectory === true && entriesOf(path).some((entry) => changedSince(entry, time)));
}

/** Go makes the folders of its cache read-only. */
async function removeWhole(path: string): Promise<void> {
  const open = async (folder: string): Promise<void> => {
    if (!entryAt(folder)?.isDirectory) return;
    await Deno.chmod(folder, 0o700);
    for (const entry of entriesOf(folder)) await open(entry);
  };
  await Deno.remove(path, { recursive: true }).catch(async () => {
    await open(path);
    await Deno.remove(path, { recursive: true });
  });
}
