/** Blocks as Markdown for reading, and as passages for searching. Both are redacted. */
import type { Redactor } from "../policy/redactor.ts";
import { type Block, type Paragraph, paragraphsOf, type Section, type TableCell } from "./blocks.ts";
import { markdownTable, redactAcross, redactTogether, TextBudget } from "./document.ts";

interface Rendered {
  readonly markdown: string;
  /** Each paragraph or table row as a person reads it, with its line in `markdown`, from 0. */
  readonly passages: readonly { readonly line: number; readonly text: string }[];
}

export function render(sections: readonly Section[], redactor: Redactor): Rendered[] {
  const paragraphs = sections.flatMap(({ blocks }) => paragraphsOf(blocks));
  const redacted = redactTogether(paragraphs.map(({ plain }) => plain), redactor);
  const safe = new Map(paragraphs.map((paragraph, i) => [paragraph, redacted[i] ?? ""]));
  // A secret can also be known by its label, in the cell before it.
  for (
    const row of sections.flatMap(({ blocks }) =>
      blocks.flatMap((block) => "rows" in block ? block.rows : [])
    )
  ) {
    const cells = row.flat();
    redactAcross(cells.map((cell) => safe.get(cell) ?? ""), redactor).forEach((text, i) =>
      cells[i] && safe.set(cells[i], text)
    );
  }
  const budget = new TextBudget();
  const plain = (paragraph: Paragraph): string => safe.get(paragraph) ?? "";
  // Emphasis in the middle of a secret would hide it, so a paragraph that holds one goes without.
  const marked = (paragraph: Paragraph): string => {
    const text = plain(paragraph) === paragraph.plain ? paragraph.marked : plain(paragraph);
    return text ? paragraph.prefix + text : "";
  };

  function markdownOf(block: Block): string {
    if (!("rows" in block)) return budget.spend(marked(block));
    const rows = block.rows.map((row) => row.map((cell) => cell.map(marked).filter(Boolean).join("\n")));
    // Markdown drops the cells that lie beyond the first row's.
    const width = rows.reduce((widest, row) => Math.max(widest, row.length), 0);
    while (rows[0] && rows[0].length < width) rows[0].push("");
    return markdownTable(rows, budget);
  }

  const rowText = (row: readonly TableCell[]) => row.map((cell) => cell.map(plain).join(" ")).join(" | ");
  return sections.map(({ blocks }) => {
    const texts: string[] = [];
    const passages: Rendered["passages"][number][] = [];
    let line = 0;
    for (const block of blocks) {
      const text = markdownOf(block);
      if (text === "") continue;
      if (!("rows" in block)) passages.push({ line, text: plain(block) });
      else block.rows.forEach((row, i) => passages.push({ line: line + (i && i + 1), text: rowText(row) }));
      texts.push(text);
      line += text.split("\n").length + 1;
    }
    return { markdown: redactor.redact(texts.join("\n\n")), passages };
  });
}
