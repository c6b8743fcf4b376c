/** One query over a workbook usually leads to the next, and unpacking a sheet's XML is most of each. */
import { orUndefined } from "../base/failure.ts";
import { MAX_MEMO_BYTES, Memo } from "../base/memo.ts";
import { MAX_FILE_BYTES } from "../documents/document.ts";
import { isUnchanged } from "../documents/unchanged.ts";
import type { RegularFile } from "../files/read/regular_file.ts";
import type { JobContext } from "../workers/job.ts";
import type { Field, Scan, Visit } from "./source.ts";

/** For a string's header, or for the JSON around a cell. */
const OVERHEAD_BYTES = 48;

/** Each row as JSON, which takes less room than objects, and holds on to none of the XML. */
class KeptRows extends Memo<readonly string[]> {}

/** Infinite for a number that JSON would lose. */
function sizeOf(field: Field): number {
  if (typeof field === "string") return 2 * field.length + 3;
  if (field.type === "number" && !Number.isFinite(field.value)) return Infinity;
  return 4 * field.text.length + 2 * (field.link?.length ?? 0) + OVERHEAD_BYTES;
}

/** Gives the function that makes a scan of one of `file`'s sheets keep its rows. `file` is in use until `open` ends. */
export function rowKeeper(
  file: RegularFile,
  open: DisposableStack,
  context: JobContext,
): (scan: Scan, sheet: number) => Scan {
  if (file.size > MAX_FILE_BYTES) return (scan) => scan;
  const memo = context.singleton(KeptRows);
  const version = file.sha256(context);
  let hasAdded = false;
  // Rows of a file that was written meanwhile are of no version. One check at the end serves all sheets.
  open.defer(() => {
    if (hasAdded && !orUndefined(() => isUnchanged(file, version, context))) memo.close();
  });
  return (scan, sheet) => {
    const key = `${version} ${sheet} ${file.path}`;
    return async (visit) => {
      const kept = memo.get(key);
      if (kept) return replay(kept, visit, context);
      const whole = await recorded(scan, visit);
      if (whole && memo.set(key, whole.rows, whole.bytes)) hasAdded = true;
    };
  };
}

function replay(rows: readonly string[], visit: Visit, { checkpoint }: JobContext): void {
  for (const json of rows) {
    checkpoint();
    const [fields, row]: [Field[], number] = JSON.parse(json);
    if (!visit(fields, row)) return;
  }
}

/** Undefined if `visit` ended the scan, or the rows are too many to keep. */
async function recorded(scan: Scan, visit: Visit): Promise<{ rows: string[]; bytes: number } | undefined> {
  const rows: string[] = [];
  let [bytes, isWhole] = [0, true];
  await scan((fields, row) => {
    if (bytes <= MAX_MEMO_BYTES) bytes += fields.reduce((sum, it) => sum + sizeOf(it), OVERHEAD_BYTES);
    if (bytes <= MAX_MEMO_BYTES) rows.push(JSON.stringify([fields, row]));
    else rows.length = 0;
    return isWhole = visit(fields, row);
  });
  return isWhole && bytes <= MAX_MEMO_BYTES ? { rows, bytes } : undefined;
}
