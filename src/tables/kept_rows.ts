/** One query over a workbook usually leads to the next, and unpacking a sheet's XML is most of each. */
import { MAX_MEMO_BYTES, Memo } from "../base/memo.ts";
import type { JobContext } from "../workers/job.ts";
import type { Field, Scan } from "./source.ts";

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

/**
 * Like `scan`, but keeps the rows once all have been read. `key` names the content that they come from, and
 * `isCurrent` says whether the file still has it.
 */
export function keepingRows(
  scan: Scan,
  { key, isCurrent }: { key: string; isCurrent(): boolean },
  context: JobContext,
): Scan {
  const memo = context.singleton(KeptRows);
  return async (visit) => {
    const kept = memo.get(key);
    if (kept) {
      for (const json of kept) {
        context.checkpoint();
        const [fields, row]: [Field[], number] = JSON.parse(json);
        if (!visit(fields, row)) return;
      }
      return;
    }
    const rows: string[] = [];
    let [bytes, isWhole] = [0, true];
    await scan((fields, row) => {
      if (bytes <= MAX_MEMO_BYTES) bytes += fields.reduce((sum, it) => sum + sizeOf(it), OVERHEAD_BYTES);
      if (bytes <= MAX_MEMO_BYTES) rows.push(JSON.stringify([fields, row]));
      else rows.length = 0;
      return isWhole = visit(fields, row);
    });
    if (isWhole && bytes <= MAX_MEMO_BYTES && isCurrent()) memo.set(key, rows, bytes);
  };
}
