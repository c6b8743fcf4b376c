/** A PDF has no paragraphs or tables, only words at positions. This finds them again. */
import type { Block, Paragraph } from "../blocks.ts";
import { gapBetween, type Line, linesOf, type Span, spansOf, textOf } from "./lines.ts";
import { type LatestTable, tablesAmong } from "./tables.ts";
import type { Word } from "./words.ts";

/** Lines of this many characters, one under the other, are a column of prose and not of a table. */
const PROSE_CHARACTERS = 24;
const PROSE_LINES = 3;

export function blocksOf(words: readonly Word[], latest: LatestTable): Block[] {
  const lines = spansOf(linesOf(words));
  const prose = proseAmong(lines);
  const tables = tablesAmong(lines.flat().filter((span) => !prose.has(span)), latest);
  const blocks: Block[] = [];
  const shown = new Set<Block>();
  let paragraph: Span[][] = [];
  const endParagraph = () => paragraph.length > 0 && blocks.push(paragraphOf(paragraph));
  for (const spans of lines) {
    const loose = spans.filter((span) => !tables.has(span));
    const table = spans.map((span) => tables.get(span)).find((table) => table && !shown.has(table));
    const [above, first] = [paragraph.at(-1)?.[0], loose[0]];
    if (table || above && first && (!follows(above.line, first.line) || endsShort(paragraph, first))) {
      endParagraph();
      paragraph = [];
    }
    if (table) shown.add(table);
    if (table) blocks.push(table);
    if (first) paragraph.push(loose);
  }
  endParagraph();
  return blocks;
}

function follows(above: Line, line: Line): boolean {
  const drop = (above.baseline - line.baseline) / line.size;
  return above.angle === line.angle && drop > 0 && drop < 2.4 && Math.abs(above.size / line.size - 1) < 0.15;
}

/** Whether the next line's first word would have fitted on the paragraph's last line, with room to spare. */
function endsShort(paragraph: readonly Span[][], next: Span): boolean {
  const [before, last] = [paragraph.at(-2)?.at(-1), paragraph.at(-1)?.at(-1)];
  const [word] = next.words;
  if (!before || !last || !word) return false;
  return before.right - last.right > word.right - word.left + 2 * next.line.size &&
    before.left - last.left > -4 * next.line.size;
}

/** Its lines stay as they are on the page, but a search reads on from one to the next. */
function paragraphOf(lines: readonly Span[][]): Paragraph {
  const texts = lines.map((spans) => spans.map(textOf));
  return {
    prefix: "",
    marked: texts.map((line) => line.map(({ marked }) => marked).join("\t")).join("\n"),
    plain: texts.map((line) => line.map(({ plain }) => plain).join(" ")).join("\n"),
  };
}

/** Prose in columns stands side by side as a table's cells do, but it is drawn one column after the other. */
function proseAmong(lines: readonly Span[][]): Set<Span> {
  const columns: Span[][] = [];
  for (const span of lines.flat()) {
    const above = columns.at(-1)?.at(-1);
    const below = above && span.line.baseline < above.line.baseline &&
      gapBetween(above, span) < 2 * span.line.size;
    if (!below) columns.push([]);
    columns.at(-1)?.push(span);
  }
  const length = ({ words }: Span) => words.reduce((sum, { text }) => sum + text.length + 1, 0);
  const isAmount = (span: Span) =>
    span.words.length <= 2 && span.words.every(({ text }) => !/\p{L}{4}/u.test(text));
  const crowded = new Set(lines.filter((spans) => spans.length > 1).flat());
  const amounts = new Set(lines.flat().filter(isAmount).map(({ line }) => Math.round(line.baseline)));
  return new Set(
    columns.filter((column) => {
      const long = column.filter((span) => length(span) > PROSE_CHARACTERS);
      return long.length >= Math.max(PROSE_LINES, column.length / 2) &&
        long.filter(({ line }) => amounts.has(Math.round(line.baseline))).length < long.length / 2;
    }).flat().filter((span) => !crowded.has(span)),
  );
}
