/** A unified diff's hunks as rows to show. */

export interface Row {
  readonly kind: "same" | "added" | "removed" | "note";
  readonly text: string;
  readonly before?: number;
  readonly after?: number;
  /** The part of `text` that differs from the line that it replaces, or that replaces it. */
  changed?: readonly [start: number, end: number];
  /** The line takes part in a change of white space, which must then be drawn. */
  spacing?: boolean;
}

export function rowsOf(patch: string): Row[] {
  let before = 1;
  let after = 1;
  const lines = patch === "" ? [] : patch.replace(/\n$/, "").split("\n");
  const rows = lines.map((line): Row => {
    const text = line.slice(1);
    if (line[0] === "+") return { kind: "added", text, after: after++ };
    if (line[0] === "-") return { kind: "removed", text, before: before++ };
    if (line[0] === " ") return { kind: "same", text, before: before++, after: after++ };
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    return { kind: "note", text: line };
  });
  markChanges(rows);
  return rows;
}

/** Where some lines give way to as many others, each is compared with its counterpart. */
function markChanges(rows: readonly Row[]): void {
  const endOfRun = (start: number, kind: Row["kind"]) => {
    while (rows[start]?.kind === kind) start++;
    return start;
  };
  for (let start = 0; start < rows.length;) {
    const middle = endOfRun(start, "removed");
    const end = endOfRun(middle, "added");
    for (let i = start; i < middle && middle - start === end - middle; i++) {
      const [old, fresh] = [rows[i], rows[i + middle - start]];
      if (old && fresh) markPair(old, fresh);
    }
    markSpacing(rows.slice(start, middle), rows.slice(middle, end));
    start = Math.max(end, start + 1);
  }
}

/** Marks lines whose counterpart differs only in white space, and all of them if one side alone has tabs. */
function markSpacing(removed: readonly Row[], added: readonly Row[]): void {
  if (removed.length === 0 || added.length === 0) return;
  const squeezed = ({ text }: Row) => text.replace(/\s+/g, "");
  const hasTabs = (rows: readonly Row[]) => rows.some(({ text }) => text.includes("\t"));
  const retabbed = hasTabs(removed) !== hasTabs(added);
  for (const [own, others] of [[removed, added], [added, removed]] as const) {
    const [exact, loose] = [new Set(others.map(({ text }) => text)), new Set(others.map(squeezed))];
    for (const row of own) {
      const changedPart = row.changed ? row.text.slice(...row.changed) : "";
      if (retabbed || /[^\S ]/.test(changedPart) || (loose.has(squeezed(row)) && !exact.has(row.text))) {
        row.spacing = true;
      }
    }
  }
}

/** Compares by word, so that no character is cut in two. */
function markPair(old: Row, fresh: Row): void {
  const words = ({ text }: Row) => text.match(/[\p{L}\p{N}\p{M}_]+|./gsu) ?? [];
  const [a, b] = [words(old), words(fresh)];
  const shortest = Math.min(a.length, b.length);
  let head = 0;
  let tail = 0;
  while (head < shortest && a[head] === b[head]) head++;
  while (head + tail < shortest && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  if (head + tail === 0) return;
  const start = a.slice(0, head).join("").length;
  const kept = a.slice(a.length - tail).join("").length;
  for (const row of [old, fresh]) row.changed = [start, row.text.length - kept];
}
