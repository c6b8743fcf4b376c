/** Running text of any format, reduced to what Markdown can show. */

export interface Paragraph {
  /** A heading's hashes, or a list item's indent and number. */
  readonly prefix: string;
  /** As a person reads it. */
  readonly plain: string;
  /** With emphasis, links and references. */
  readonly marked: string;
}

export type TableCell = readonly Paragraph[];

export type Block = Paragraph | { readonly rows: readonly (readonly TableCell[])[] };

/** A slide, a chapter or a notebook's cell. A document without such parts is one section. */
export interface Section {
  /** What follows "Slide 2 of 9" in its heading, such as "hidden". */
  readonly remark?: string;
  readonly blocks: readonly Block[];
}

export interface Run {
  readonly plain: string;
  readonly marked: string;
  /** The marks that go around it, such as "**" or "^". */
  readonly emphasis: string;
}

export interface Style {
  readonly strike?: boolean;
  readonly bold?: boolean;
  readonly italic?: boolean;
  /** Above 0 for raised text, below for lowered. Without it, ten cubed would read as 103. */
  readonly rise?: number;
}

export function emphasisOf({ strike, bold, italic, rise = 0 }: Style): string {
  return (strike ? "~~" : "") + (bold ? "**" : "") + (italic ? "*" : "") +
    (rise > 0 ? "^" : rise < 0 ? "~" : "");
}

export function textRun(text: string, emphasis = ""): Run {
  return { plain: text, marked: text, emphasis };
}

/** Something that we add, and that a search therefore does not see. */
export function markRun(marked: string): Run {
  return { plain: "", marked, emphasis: "" };
}

export function pictureRun(description: string | undefined): Run {
  return markRun(`[Picture: ${description?.trim() || "unnamed"}]`);
}

export function linkRun(runs: readonly Run[], address: string): Run {
  const { plain, marked } = joined(runs);
  return { plain, marked: `[${marked}](${address})`, emphasis: "" };
}

/** None if it is blank. */
export function paragraphOf(runs: readonly Run[], prefix = ""): Paragraph[] {
  const { plain, marked } = joined(runs);
  return marked.trim() === "" ? [] : [{ prefix, plain: plain.trim(), marked: marked.trim() }];
}

export function paragraphsOf(blocks: readonly Block[]): Paragraph[] {
  return blocks.flatMap((block) => "rows" in block ? block.rows.flat(2) : [block]);
}

/** A footnote, a comment or the like, with its label before the first paragraph. */
export function labelled(label: string, blocks: readonly Block[]): Paragraph[] {
  return paragraphsOf(blocks).map((paragraph, i) => ({ ...paragraph, prefix: i === 0 ? label : "    " }));
}

export function headingPrefix(rank: number): string {
  return `${"#".repeat(Math.max(1, Math.min(rank, 6)))} `;
}

export function itemPrefix(level: number, label: string): string {
  return `${"   ".repeat(Math.max(0, Math.min(level, 9)))}${label} `;
}

/** Runs are split anywhere, so neighbours that look alike share one pair of marks. */
export function joined(runs: readonly Run[]): Pick<Run, "plain" | "marked"> {
  const merged: { plain: string; marked: string; emphasis: string }[] = [];
  for (const run of runs) {
    const last = merged.at(-1);
    if (last?.emphasis !== run.emphasis) merged.push({ ...run });
    else Object.assign(last, { plain: last.plain + run.plain, marked: last.marked + run.marked });
  }
  const marked = merged.map(({ marked, emphasis }) => {
    const words = emphasis && marked.trim();
    return words ? marked.replace(words, () => emphasis + words + [...emphasis].reverse().join("")) : marked;
  });
  // H2O is one word, but a raised or lowered digit must not become part of a number.
  const plain = merged.map(({ plain, emphasis }, i) => {
    const [before, mark] = [merged[i - 1], shiftIn(emphasis)];
    const apart = before && shiftIn(before.emphasis) !== mark && /^[-−]?\d/.test(plain) &&
      /\d/.test(before.plain.slice(-1));
    return apart ? (mark || " ") + plain : plain;
  });
  return { plain: plain.join(""), marked: marked.join("") };
}

function shiftIn(emphasis: string): string {
  return emphasis.replace(/^~~|\*/g, "");
}
