/** Finds tables by how text lines up. Distances are in font sizes. */
import type { Block, TableCell } from "../blocks.ts";
import { cut, gapBetween, type Span, textOf } from "./lines.ts";

const MAX_COLUMNS = 100;
const MAX_HEADING_ROWS = 4;

/** The spans that share a baseline, from left to right. */
type Row = {
  readonly baseline: number;
  readonly size: number;
  readonly angle: number;
  readonly spans: Span[];
};

interface Column {
  left: number;
  right: number;
  readonly spans: Span[];
}

/** Where the columns of the latest table lie. The next table, on this page or the following one, may go on from it. */
export class LatestTable {
  columns: readonly Pick<Column, "left" | "right">[] = [];
}

/** The table of each span that is in one. */
export function tablesAmong(spans: readonly Span[], latest: LatestTable): Map<Span, Block> {
  const tables = new Map<Span, Block>();
  const drawnBefore = new Map(spans.map((span, i) => [span, spans[i - 1]]));
  for (const rows of stacksOf(rowsOf(spans))) {
    const table = tableOf(withWrappedCells(rows, drawnBefore), latest);
    if (table) rows.forEach(({ spans }) => spans.forEach((span) => tables.set(span, table)));
  }
  return tables;
}

function rowsOf(spans: readonly Span[]): Row[] {
  const rows: Row[] = [];
  for (
    const span of spans.toSorted(({ line: a }, { line: b }) => a.angle - b.angle || b.baseline - a.baseline)
  ) {
    const { baseline, size, angle } = span.line;
    const row = rows.at(-1);
    if (row?.angle === angle && row.baseline - baseline < 0.3 * Math.min(size, row.size)) {
      row.spans.push(span);
    } else rows.push({ baseline, size, angle, spans: [span] });
  }
  for (const { spans } of rows) spans.sort((a, b) => a.left - b.left);
  return rows;
}

/** Runs of neighbouring rows of several cells, with the short lines between them: wrapped cells and subheadings. */
function stacksOf(rows: readonly Row[]): Row[][] {
  const stacks: Row[][] = [];
  let stack: Row[] = [];
  let left = Infinity, right = -Infinity;
  function end(): void {
    // A line at the left edge under the last full row is more likely the text that follows.
    const isOutside = ({ spans: [first, second], size }: Row, above: Row | undefined, baseline: number) =>
      !second && (!first || first.left < left + 2 * size || !above || above.baseline - baseline > 2.4 * size);
    for (let last; (last = stack.at(-1)) && isOutside(last, stack.at(-2), last.baseline);) stack.pop();
    if (stack.filter(({ spans }) => spans.length > 1).length > 1) stacks.push(stack);
    [stack, left, right] = [[], Infinity, -Infinity];
  }
  for (const [i, row] of rows.entries()) {
    const [above, first, last] = [stack.at(-1), row.spans[0], row.spans.at(-1)];
    if (!first || !last) continue;
    const far = above && (above.angle !== row.angle || above.baseline - row.baseline > 4.5 * row.size);
    if (far || above && first === last && right > left && first.right - first.left > 0.7 * (right - left)) {
      end();
    }
    const below = rows[i + 1];
    const startsCell = below && below.spans.length > 1 && row.baseline - below.baseline < 0.8 * row.size;
    if (stack.length === 0 && first === last && !startsCell) continue;
    stack.push(row);
    if (first !== last || stack.length > 1) {
      [left, right] = [Math.min(left, first.left), Math.max(right, last.right)];
    }
  }
  end();
  return stacks;
}

/** The later lines of a cell join its row. They are known by being drawn straight after the line above them. */
function withWrappedCells(rows: readonly Row[], drawnBefore: ReadonlyMap<Span, Span | undefined>): Span[][] {
  const goesOn = (span: Span): boolean => {
    const above = drawnBefore.get(span);
    const drop = above ? (above.line.baseline - span.line.baseline) / span.line.size : 0;
    return above !== undefined && drop > 0 && drop < 1.5 && gapBetween(above, span) < 0;
  };
  const hasWords = ({ words }: Span) => words.some(({ text }) => /\p{L}/u.test(text));
  // A table that is drawn column by column looks like that throughout.
  const byRows = rows.slice(1).some(({ spans }) => spans.length > 1 && !spans.some(goesOn));
  const joined: Span[][] = [];
  for (const [i, { spans, baseline, size }] of rows.entries()) {
    const [above, before] = [joined.at(-1), rows[i - 1]];
    // Cells that are centred beside one of two lines lie half a line lower.
    const beside = before && before.baseline - baseline < 0.8 * Math.min(size, before.size);
    if (above && (beside || byRows && spans.every((span) => goesOn(span) && hasWords(span)))) {
      above.push(...spans);
    } else joined.push([...spans]);
  }
  return joined;
}

function tableOf(rows: readonly Span[][], latest: LatestTable): Block | undefined {
  const columns: Column[] = [];
  const touched = (span: Span) => columns.filter((column) => gapBetween(column, span) < 0);
  const rowOf = new Map<Span, number>();
  function place(span: Span, row: number): void {
    const [column, another] = touched(span);
    rowOf.set(span, row);
    if (!column) return void columns.push({ left: span.left, right: span.right, spans: [span] });
    if (!another) {
      Object.assign(column, {
        left: Math.min(column.left, span.left),
        right: Math.max(column.right, span.right),
      });
    }
    touched(span).reduce((a, b) => a.left < b.left ? a : b, column).spans.push(span);
  }

  // Narrow cells first, so that one which spans several columns does not make one of them.
  const all = rows.flatMap((spans, row) => spans.map((span) => ({ span, row })));
  for (const { span, row } of all.sort(({ span: a }, { span: b }) => a.right - a.left - (b.right - b.left))) {
    // Neighbouring cells that are nearly full lie closer together than a wide gap.
    for (const piece of touched(span).length > 1 ? cut(span, (gap) => gap > 0.4) : [span]) place(piece, row);
    if (columns.length > MAX_COLUMNS) return undefined;
  }
  const own = mergeAlignments(columns.sort((a, b) => a.left - b.left), (span) => rowOf.get(span) ?? 0);
  if (own.length < 2) return undefined;
  const hasHeading = !rows[0]?.some(({ words }) => words.some(({ text }) => /\d[.,/-]\d|^\d+$/.test(text)));
  const merged = !hasHeading && continued(latest, own) || own;
  latest.columns = merged;
  const cells = rows.map(() => merged.map((): TableCell => []));
  merged.forEach(({ spans }, column) => {
    for (const [row, inCell] of Map.groupBy(spans, (span) => rowOf.get(span) ?? 0)) {
      const texts = inCell.sort((a, b) =>
        a.line === b.line ? a.left - b.left : b.line.baseline - a.line.baseline
      ).map(textOf);
      const all = (form: "plain" | "marked", between: string) =>
        texts.map((text) => text[form]).join(between);
      cells[row]?.splice(column, 1, [{ prefix: "", plain: all("plain", "\n"), marked: all("marked", " ") }]);
    }
  });
  return { rows: cells };
}

/** The earlier table's columns, if each of these lies in one of them. Those that have no value here stay, empty. */
function continued({ columns: earlier }: LatestTable, columns: readonly Column[]): Column[] | undefined {
  const all = earlier.map(({ left, right }): Column => ({ left, right, spans: [] }));
  for (const column of columns) {
    const [home, another] = all.filter((it) => gapBetween(it, column) < 0);
    if (!home || another || home.spans.length > 0) return undefined;
    home.spans.push(...column.spans);
  }
  return all;
}

/** A heading on the left of its column and amounts on the right do not overlap, and look like two columns. */
function mergeAlignments(columns: readonly Column[], rowOf: (span: Span) => number): Column[] {
  const isTitle = ({ words }: Span) =>
    words.some(({ text }) => /\p{L}{2}|^(19|20)\d\d$/u.test(text)) &&
    !words.some(({ text }) => /\d[.,]\d/.test(text));
  const heads = (heading: readonly Span[] = [], body: readonly Span[] = []): boolean =>
    heading.length > 0 && heading.length <= MAX_HEADING_ROWS && body.length > 0 &&
    heading.every((title) =>
      rowOf(title) < MAX_HEADING_ROWS && isTitle(title) && body.every((cell) => rowOf(cell) > rowOf(title))
    );
  const merged: Column[] = [];
  columns.forEach((column, i) => {
    const [{ spans, right }, before] = [column, merged.at(-1)?.spans];
    // A heading that lies between two columns without one belongs to the right one.
    const joins = heads(before, spans) || heads(spans, before) && !heads(spans, columns[i + 1]?.spans);
    const other = joins ? merged.pop() : undefined;
    merged.push(other ? { left: other.left, right, spans: other.spans.concat(spans) } : column);
  });
  return merged;
}
