/** Edits that are given as rows of a Markdown table. They can fill empty cells, and add and remove rows. */
import { diffArrays } from "diff";
import { Failure } from "../../base/failure.ts";
import { hasPlaceholder } from "../../policy/redactor.ts";
import { isDisposable } from "./paragraph_edit.ts";
import { type Dialect, LINE_BREAK, runs } from "./paragraphs.ts";
import type { Story } from "./story.ts";
import { changesBetween, shifted } from "./word_changes.ts";
import { element, insertion, type Patch, type SourceElement } from "./xml_source.ts";

/** Word's own limit. */
const MAX_COLUMNS = 63;

export type Rows = readonly (readonly string[])[];

interface Cell {
  /** Undefined where another cell covers this column. */
  readonly element?: SourceElement;
  /** Redacted. */
  readonly text: string;
  /** Where it is in the story's text. */
  readonly start: number;
}

interface Row {
  readonly element: SourceElement;
  readonly cells: readonly Cell[];
}

/** Rows of a table that match, from the row `top` and the column `left` on. */
interface Match {
  readonly table: readonly Row[];
  readonly top: number;
  readonly left: number;
}

const COVERED: Cell = { text: "", start: 0 };
const refusal = (reason: string) => new Failure("input", reason);

/** The cells of each line, or undefined if the text is not only rows of a table. */
export function rowsIn(markdown: string): string[][] | undefined {
  const lines = markdown.split("\n").map((line) => line.trim())
    .filter((line) => line && !/^\|( ?:?-{3,}:? ?\|)+$/.test(line));
  if (!lines.every((line) => /^\|.*\|$/.test(line))) return undefined;
  return lines.map((line) => line.slice(1, -1).split(/(?<!\\)\|/).map((cell) => cell.trim()));
}

/** The outermost ones. Those in a text box are left out, since Word keeps a second copy of them. */
function within(parent: SourceElement, name: string): SourceElement[] {
  return parent.children.flatMap((child) =>
    child.name === name ? [child] : child.name === "AlternateContent" ? [] : within(child, name)
  );
}

function isMergedDown(cell: SourceElement): boolean {
  return !!(cell.child("tcPr")?.child("vMerge") ?? cell.attributes.vMerge ?? cell.attributes.rowSpan);
}

function isCovered(cell: SourceElement): boolean {
  const merge = cell.child("tcPr")?.child("vMerge");
  return merge
    ? merge.prefixed("val") !== "restart"
    : [cell.attributes.hMerge, cell.attributes.vMerge].some((flag) => /^(1|true)$/.test(flag ?? ""));
}

/** With the columns that `fs_read` shows. */
function tablesOf(story: Story, seen: readonly string[]): Row[][] {
  const filled = new Map<SourceElement | undefined, Cell>();
  let next = 0;
  story.paragraphs.forEach(({ element, text }, i) => {
    const cell = element.ancestors().findLast(({ name }) => name === "tc");
    const { start = next, text: before } = filled.get(cell) ?? {};
    if (cell) filled.set(cell, { element: cell, start, text: (before ? `${before}\n` : "") + seen[i] });
    next += text.length + 1;
  });
  const covered = (count: number): Cell[] =>
    Array(Math.min(Math.max(count || 0, 0), MAX_COLUMNS)).fill(COVERED);
  const cellsOf = (row: SourceElement) => [
    ...covered(Number(row.child("trPr")?.child("gridBefore")?.prefixed("val"))),
    ...within(row, "tc").flatMap((cell) => [
      filled.get(cell) ?? (isCovered(cell) ? COVERED : { element: cell, text: "", start: 0 }),
      ...covered(Number(cell.child("tcPr")?.child("gridSpan")?.prefixed("val")) - 1),
    ]),
  ];
  return within(story.root, "tbl").map((table) =>
    within(table, "tr").map((row) => ({ element: row, cells: cellsOf(row) }))
      .filter(({ element, cells }) => !element.child("trPr")?.child("del") || cells.some(({ text }) => text))
  );
}

/** For a preview: a line for each paragraph or table row, so that it shows which column a text is in. */
export function linesOf([story, seen]: [Story, readonly string[]]): string {
  const lines = story.paragraphs.flatMap(({ element }, i) => {
    const table = element.ancestors().findLast(({ name }) => name === "tbl");
    const isShownAsRow = table?.ancestors().every(({ name }) => name !== "AlternateContent");
    return isShownAsRow ? [] : [{ at: element.start, text: seen[i] ?? "" }];
  });
  for (const { element, cells } of tablesOf(story, seen).flat()) {
    lines.push({
      at: element.start,
      text: `| ${cells.map(({ text }) => text.replaceAll("\n", "<br>")).join(" | ")} |`,
    });
  }
  return lines.sort((a, b) => a.at - b.at).map(({ text }) => text).join("\n");
}

/** One row may be given in part. `plain` takes the marks off a cell's Markdown. */
export function rowMatches(
  [story, seen]: [Story, readonly string[]],
  wanted: Rows,
  plain: (cell: string) => string,
): Match[] {
  const forms = wanted.map((row) => row.map((cell) => [cell, plain(cell)]));
  return tablesOf(story, seen).flatMap((table) =>
    table.flatMap(({ cells }, top) =>
      (wanted.length > 1 ? [0] : [...cells.keys()]).filter((left) =>
        forms.every((row, i) =>
          row.every((cell, j) => cell.includes(table[top + i]?.cells[left + j]?.text.trim() ?? "\0"))
        )
      ).map((left) => ({ table, top, left }))
    )
  );
}

/** The formatting of a paragraph's text, or that which typing into it would give. */
function formatOf(paragraph: SourceElement): string {
  const format = within(paragraph, "r")[0]?.child("rPr") ?? paragraph.child("pPr")?.child("rPr") ??
    paragraph.child("endParaRPr");
  const kept = format?.children.filter(({ name }) => !/^(ins|del|rPrChange|hlinkClick)$/.test(name)) ?? [];
  return format ? element(`${format.prefix}rPr`, format.attributes, kept.map(({ xml }) => xml).join("")) : "";
}

const runsFor = (dialect: Dialect, paragraph: SourceElement, text: string): string =>
  runs(dialect, paragraph.prefix, formatOf(paragraph), text.replaceAll("\n", LINE_BREAK));

const mergedAway = () =>
  refusal("That column is part of a merged cell. Put the text in the merged cell's first place.");

function filling(dialect: Dialect, cell: Cell, text: string): Patch {
  const [paragraph] = cell.element ? within(cell.element, "p") : [];
  if (!paragraph) throw mergedAway();
  const end = paragraph.child("endParaRPr")?.xml ?? "";
  return paragraph.changed({}, paragraph.content.replace(end, "") + runsFor(dialect, paragraph, text) + end);
}

/** A row that looks like `model`. Only its formatting is copied, so no id or bookmark exists twice. */
function newRow(dialect: Dialect, model: Row, texts: readonly string[]): string {
  const cells = within(model.element, "tc");
  if (texts.length !== model.cells.length) {
    throw refusal(`A new row needs ${model.cells.length} cells, like the one beside it.`);
  }
  if (cells.some(isMergedDown)) {
    throw refusal("A row cannot be added beside cells that are merged downwards.");
  }
  if (texts.some((text, i) => text && !model.cells[i]?.element)) throw mergedAway();
  const written = cells.map((cell) => {
    const [{ prefix, tag }, [paragraph]] = [cell, within(cell, "p")];
    const text = texts[model.cells.findIndex(({ element }) => element === cell)] ?? "";
    const content = paragraph ? (paragraph.child("pPr")?.xml ?? "") + runsFor(dialect, paragraph, text) : "";
    const [body, format] = [element(`${prefix}p`, {}, content), cell.child("tcPr")?.xml ?? ""];
    if (dialect === "word") return element(tag, {}, format + body);
    const { gridSpan, hMerge } = cell.attributes;
    return element(
      tag,
      { gridSpan, hMerge },
      element(`${prefix}txBody`, {}, `<${prefix}bodyPr/>${body}`) + format,
    );
  });
  const properties = model.element.children.filter(({ name }) => /^(tblPrEx|trPr)$/.test(name)).map((it) =>
    element(
      it.tag,
      {},
      it.children.flatMap(({ name, xml }) => /^(tblHeader|ins|trPrChange)$/.test(name) ? [] : xml).join(""),
    )
  );
  return element(model.element.tag, { h: model.element.attributes.h }, [...properties, ...written].join(""));
}

function removal({ element: row }: Row): Patch {
  const cells = within(row, "tc");
  if (row.parent?.name !== "tbl" || cells.some(isMergedDown) || !within(row, "p").every(isDisposable)) {
    throw refusal("A row with merged cells, a picture, a field, a note or a bookmark cannot be removed.");
  }
  return row.replacedBy("");
}

/** The story with the rows at each match changed from `old` to `fresh`. */
export function withRowsChanged(
  story: Story,
  matches: readonly Match[],
  { old, fresh, plain }: { old: Rows; fresh: Rows; plain: (cell: string) => string },
): Story {
  const { dialect } = story.place;
  const [changes, markup]: [Patch[], Patch[]] = [[], []];
  const line = (row: readonly string[]) => row.join("|");
  const parts = diffArrays(old.map(line), fresh.map(line));
  const written = (cell: string) => {
    if (hasPlaceholder(cell)) throw refusal("A cell with a secret cannot be moved. Edit its text by itself.");
    return plain(cell);
  };
  const change = (cell: Cell | undefined, text: string) => {
    if (cell?.text && hasPlaceholder(cell.text)) throw refusal("Edit a cell that has a secret by itself.");
    if (cell?.text) {
      for (const it of changesBetween(cell.text, text)) {
        changes.push(shifted(it, cell.start));
      }
    } else markup.push(filling(dialect, cell ?? COVERED, text));
  };
  for (const { table, top, left } of matches) {
    let [from, to, removed] = [0, 0, 0];
    const rowAt = (i: number) => table[top + i];
    parts.forEach((part, n) => {
      // Rows that are replaced by others are changed in place, as far as both go.
      const other = part.removed ? parts[n + 1] : part.added ? parts[n - 1] : undefined;
      const paired = other?.added || other?.removed ? Math.min(part.count, other.count) : 0;
      for (let i = 0; i < part.count; i++) {
        const [row, before = [], after = []] = [rowAt(from + i), old[from + i], fresh[to + i]];
        if (part.removed && i < paired) {
          if (before.length !== after.length) {
            throw refusal("An edit cannot add or remove a table's columns.");
          }
          after.forEach((cell, j) => cell !== before[j] && change(row?.cells[left + j], written(cell)));
        } else if (part.removed && row) {
          if (before.length < row.cells.length) throw refusal("To remove a row, give all of its cells.");
          if (++removed === table.length) throw refusal("An edit cannot remove all rows of a table.");
          markup.push(removal(row));
        } else if (part.added && i >= paired) {
          const [above, below] = [rowAt(from - 1), rowAt(from)];
          // The first row is a heading, and looks different.
          const model = top + from > 1 ? above : below ?? above;
          const at = above?.element.end ?? below?.element.start ?? 0;
          if (model) markup.push(insertion(at, newRow(dialect, model, after.map(written))));
        }
      }
      from += part.added ? 0 : part.count;
      to += part.removed ? 0 : part.count;
    });
  }
  if (
    matches.some((it, i) =>
      it.table === matches[i - 1]?.table && it.top - (matches[i - 1]?.top ?? 0) < old.length
    )
  ) {
    throw refusal("The matches of old_str share a row. Add the cells around it to pick one.");
  }
  return story.changed(changes, markup);
}
