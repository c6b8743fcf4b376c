/** Turns changes to the text of a part's paragraphs into changes to its XML. */
import { Failure } from "../../base/failure.ts";
import { type Dialect, LINE_BREAK, type Paragraph, type Piece, runs } from "./paragraphs.ts";
import { element, insertion, type Patch, patched, type SourceElement } from "./xml_source.ts";

/** What a paragraph may hold and still go with its text. A picture or a note's mark keeps it. */
const DISPOSABLE =
  /^(r|t|tab|br|cr|noBreakHyphen|softHyphen|hyperlink|ins|proofErr|lastRenderedPageBreak|\w+Pr)$/;
const HEADING = /^(?:heading|berschrift|titre|ttulo|titolo|kop)(\d)$/i;

const isLink = ({ element }: Piece): boolean =>
  element.ancestors().some(({ name }) => name === "hyperlink") || !!element.child("rPr")?.child("hlinkClick");
const styleOf = ({ element }: Paragraph): string =>
  element.child("pPr")?.child("pStyle")?.prefixed("val") ?? "";
const headingLevel = (paragraph: Paragraph): number => Number(HEADING.exec(styleOf(paragraph))?.[1] ?? 0);
const endsSection = ({ element }: Paragraph): boolean => !!element.child("pPr")?.child("sectPr");

export function isDisposable(parent: SourceElement): boolean {
  return parent.children.every((child) =>
    DISPOSABLE.test(child.name) && (child.name.endsWith("Pr") || isDisposable(child))
  );
}

/** A paragraph's formatting, without the section break that may be kept there. */
function propertiesOf({ element }: Paragraph): string {
  const properties = element.child("pPr");
  return properties?.xml.replace(properties.child("sectPr")?.xml ?? "", "") ?? "";
}

/** A form field that is typed into stops being a grey prompt, and a check box follows its sign. */
function controlPatches(changes: ReadonlyMap<Piece, readonly Patch[]>): Patch[] {
  return [...changes].flatMap(([{ element: own, text }, patches]) => {
    const settings = own.ancestors().find(({ name }) => name === "sdt")?.child("sdtPr");
    const [box, prompt] = [settings?.child("checkbox"), settings?.child("showingPlcHdr")];
    const [state, sign] = [box?.child("checked"), patched(text, patches)];
    if (state && sign !== "") {
      return state.changed({ [`${state.prefix}val`]: Number(sign !== "☐") });
    }
    const style = own.parent?.child("rPr")?.child("rStyle");
    return prompt && sign !== "" ? [prompt, style].flatMap((it) => it?.replacedBy("") ?? []) : [];
  });
}

/** All that happens to one paragraph. */
class Rewrite {
  /** Positions are in the piece's text. */
  readonly changes = new Map<Piece, Patch[]>();
  readonly before: string[] = [];
  readonly after: string[] = [];
  /** Text for the paragraph's end, outside the link that is there. */
  tail = "";
  remaining: number;
  joinsNext = false;
  removed = false;
  /** The pieces before this one end ahead of the changes that are still to come. */
  #next = 0;

  constructor(readonly paragraph: Paragraph, readonly start: number) {
    this.remaining = paragraph.text.length;
  }

  get end(): number {
    return this.start + this.paragraph.text.length;
  }

  /** Positions are in the part's text. New text is formatted like the first character that it replaces. */
  replace(start: number, end: number, text: string): void {
    const [from, to] = [Math.max(start, this.start) - this.start, Math.min(end, this.end) - this.start];
    const pieces = this.#piecesAt(from, to);
    const covered = pieces.filter((it) => Math.max(from, it.start) < Math.min(to, it.start + it.text.length));
    const touching = pieces.filter((it) => it.start <= from && from <= it.start + it.text.length);
    const plain = touching.find((piece) => !isLink(piece));
    this.remaining += text.length - (to - from);
    if (covered.length === 0 && !plain && this.start + from === this.end) return void (this.tail += text);
    const targets = covered.length > 0 ? covered : text === "" ? [] : plain ? [plain] : touching.slice(0, 1);
    targets.forEach((piece, i) =>
      this.changes.getOrInsert(piece, []).push({
        start: Math.max(0, from - piece.start),
        end: Math.min(piece.text.length, to - piece.start),
        text: i === 0 ? text : "",
      })
    );
  }

  /** The pieces that lie in a span or border on it. Spans come in ascending order. */
  #piecesAt(from: number, to: number): Piece[] {
    const { pieces } = this.paragraph;
    for (let it; (it = pieces[this.#next]) && it.start + it.text.length < from;) this.#next++;
    let end = this.#next;
    while ((pieces[end]?.start ?? Infinity) <= to) end++;
    return pieces.slice(this.#next, end);
  }
}

/** `changes` are in ascending order, and their positions are in the paragraphs' text joined by "\n". */
export function paragraphPatches(
  paragraphs: readonly Paragraph[],
  changes: readonly Patch[],
  dialect: Dialect,
): Patch[] {
  const patches = new PartEdit(paragraphs, dialect).patches(changes);
  if (!paragraphs.some(({ copy }) => copy)) return patches;
  const inCopies = new PartEdit(paragraphs.map((it) => it.copy ?? it), dialect).patches(changes);
  const known = new Set(patches.map((patch) => JSON.stringify(patch)));
  return [...patches, ...inCopies.filter((patch) => !known.has(JSON.stringify(patch)))];
}

class PartEdit {
  readonly #rewrites: Rewrite[];

  constructor(private readonly paragraphs: readonly Paragraph[], private readonly dialect: Dialect) {
    let next = 0;
    this.#rewrites = paragraphs.map((it) =>
      new Rewrite(it, (next += it.text.length + 1) - it.text.length - 1)
    );
  }

  patches(changes: readonly Patch[]): Patch[] {
    let first = 0;
    for (const change of changes) {
      while ((this.#rewrites[first]?.end ?? Infinity) < change.start) first++;
      let last = first;
      while ((this.#rewrites[last]?.end ?? Infinity) < change.end) last++;
      this.#record(this.#rewrites.slice(first, last + 1), change);
    }
    const joins = this.#joinsAndRemovals();
    const controls = this.#rewrites.flatMap(({ changes, removed }) => removed ? [] : controlPatches(changes));
    return [
      ...joins,
      ...this.#rewrites.flatMap((rewrite) => this.#inside(rewrite)),
      ...new Map(controls.map((patch) => [patch.start, patch])).values(),
    ];
  }

  #record(touched: readonly Rewrite[], { start, end, text }: Patch): void {
    const [first, last] = [touched[0], touched.at(-1)];
    if (!first || !last) return;
    // Lines at either edge become paragraphs beside this one, which so keeps its notes and bookmarks.
    const lines = text.split("\n");
    if (end === last.end) last.after.push(...lines.splice(1));
    else if (start === first.start) first.before.push(...lines.splice(0, lines.length - 1));
    for (const rewrite of touched) {
      rewrite.replace(start, end, rewrite === first ? lines.join("\n") : "");
      rewrite.joinsNext ||= rewrite !== last;
    }
  }

  /** Of paragraphs that lose the breaks between them, the emptied ones go and the others become one. */
  #joinsAndRemovals(): Patch[] {
    const patches: Patch[] = [];
    const left = new Map<SourceElement | undefined, number>();
    let open: Rewrite | undefined;
    for (const [i, rewrite] of this.#rewrites.entries()) {
      const { paragraph: { element: own }, remaining, joinsNext } = rewrite;
      const wasJoined = this.#rewrites[i - 1]?.joinsNext;
      if (!wasJoined) open = undefined;
      if (remaining > 0) {
        if (open) patches.push(this.#joined(open, rewrite));
        open = rewrite;
      } else if ((wasJoined || joinsNext) && isDisposable(own) && !endsSection(rewrite.paragraph)) {
        const count = left.get(own.parent) ?? own.parent?.children.filter(({ name }) =>
          name === "p"
        ).length ?? 0;
        // A cell or a text box must end with a paragraph.
        const siblings = own.parent?.children ?? [];
        const closesTable = siblings.at(-1) === own && siblings.some(({ name }) => name === "tbl");
        rewrite.removed = count > 1 && !closesTable;
        left.set(own.parent, count - Number(rewrite.removed));
      }
    }
    return patches;
  }

  #joined(first: Rewrite, second: Rewrite): Patch {
    const [a, b] = [first.paragraph.element, second.paragraph.element];
    const siblings = a.parent?.children ?? [];
    const between = siblings.slice(siblings.indexOf(a) + 1, siblings.indexOf(b));
    const isClear = between.every((it) =>
      it.name === "p" && isDisposable(it) && !it.child("pPr")?.child("sectPr")
    );
    if (a.parent !== b.parent || !isClear || endsSection(first.paragraph) || endsSection(second.paragraph)) {
      throw new Failure(
        "input",
        "The edit would join paragraphs that a table cell, a text box, a picture or a section keeps apart. Edit each by itself.",
      );
    }
    for (const rewrite of this.#rewrites) {
      if (rewrite.start > first.start && rewrite.start < second.start) {
        rewrite.removed = false;
        rewrite.changes.clear();
      }
    }
    return {
      start: a.child("endParaRPr")?.start ?? a.contentEnd,
      end: b.child("pPr")?.end ?? b.contentStart,
      text: "",
    };
  }

  #inside(rewrite: Rewrite): Patch[] {
    const { paragraph, before, after, tail, removed, changes } = rewrite;
    const { element: own } = paragraph;
    const added = (at: number, lines: readonly string[]) =>
      lines.filter((line) => line.trim()).map((line) => insertion(at, this.#newParagraph(paragraph, line)));
    const end = own.child("endParaRPr")?.start ?? own.contentEnd;
    return [
      ...added(own.start, before),
      ...removed
        ? [own.replacedBy("")]
        : [...changes].map(([piece, patches]) => this.#rewritten(paragraph, piece, patches)),
      ...tail ? [insertion(end, this.#tail(paragraph, tail))] : [],
      ...added(own.end, after),
    ];
  }

  #tail(paragraph: Paragraph, text: string): string {
    const lines = text.split("\n").map((line) =>
      runs(this.dialect, paragraph.element.prefix, this.#formatOf(paragraph), line)
    );
    return lines.join(lines.length > 1 ? this.#split(paragraph, []) : "");
  }

  #rewritten(paragraph: Paragraph, piece: Piece, patches: readonly Patch[]): Patch {
    const { element: own, text } = piece;
    const ancestors = own.ancestors();
    if (
      own.name === "fld" ||
      ancestors.some((it) => it.name === "sdt" && it.child("sdtPr")?.child("dataBinding"))
    ) {
      throw new Failure(
        "input",
        `"${paragraph.text.slice(0, 40)}" is filled in by Office, which would undo the edit.`,
      );
    }
    const around = ancestors.slice(0, ancestors.indexOf(paragraph.element));
    const write = (text: string) =>
      text.split("\n").map((line) => piece.write(line)).join(
        text.includes("\n") ? this.#split(paragraph, around) : "",
      );
    if (own.name === "t" || own.name === "r") {
      return own.replacedBy(write(patched(text.replaceAll("\n", LINE_BREAK), patches)));
    }
    // A tab or a break that stays is kept as it is, since it may be a page break.
    const kept = patches.every(({ start, end }) => start === end) ? own.xml : "";
    const [head, rest] = [0, text.length].map((at) =>
      patches.filter(({ start }) => start === at).map(({ text }) => text).join("")
    );
    return own.replacedBy(write(head ?? "") + kept + write(rest ?? ""));
  }

  /** The XML that ends a paragraph in the middle and starts the next. */
  #split(paragraph: Paragraph, around: readonly SourceElement[]): string {
    if (endsSection(paragraph) || around.some(({ name }) => !/^(r|hyperlink|ins|smartTag)$/.test(name))) {
      throw new Failure(
        "input",
        "The edit would split a form field or a section's last paragraph. Keep it one line.",
      );
    }
    const { tag } = paragraph.element;
    const reopened = around.toReversed()
      .map((it) => it.source.slice(it.start, it.contentStart) + (it.child("rPr")?.xml ?? ""));
    return `${around.map(({ tag }) => `</${tag}>`).join("")}</${tag}><${tag}>${propertiesOf(paragraph)}${
      reopened.join("")
    }`;
  }

  /** The formatting that most of a paragraph's text has. */
  #formatOf({ pieces }: Paragraph): string {
    const [longest] = pieces.filter((piece) => !isLink(piece)).sort((a, b) => b.text.length - a.text.length);
    return (this.dialect === "word" ? longest?.element.parent : longest?.element)?.child("rPr")?.xml ?? "";
  }

  /** A paragraph with the look that most of the running text has. */
  #bodyText(parent: SourceElement | undefined): Paragraph | undefined {
    const plain = this.paragraphs.filter((it) =>
      it.element.parent === parent && !it.element.child("pPr")?.child("numPr") && !headingLevel(it) &&
      !/title|toc|list|code|quote|caption/i.test(styleOf(it))
    );
    const size = (group: Paragraph[]) => group.reduce((sum, { text }) => sum + text.length, 0);
    return [...Map.groupBy(plain, propertiesOf).values()].sort((a, b) => size(b) - size(a))[0]?.[0];
  }

  /** It looks like its neighbour, except that "## " makes a heading and that body text stands beside one. */
  #newParagraph(neighbour: Paragraph, line: string): string {
    const { tag, prefix, parent } = neighbour.element;
    const level = this.dialect === "word" ? /^(#{1,6}) /.exec(line)?.[1]?.length : undefined;
    const heading = level ? this.paragraphs.find((it) => headingLevel(it) === level) : undefined;
    const isHeading = headingLevel(neighbour) > 0 || /^(sub)?title$/i.test(styleOf(neighbour));
    const model = heading ?? (isHeading ? this.#bodyText(parent) : neighbour);
    const isItem = this.dialect === "slides" || model?.element.child("pPr")?.child("numPr");
    const marker = heading ? /^#+ / : this.dialect === "slides" ? /^\s*[-*•] / : /^\s*([-*•]|\d+[.)]) /;
    const text = heading || isItem ? line.replace(marker, "") : line;
    const content = runs(this.dialect, prefix, model ? this.#formatOf(model) : "", text);
    return element(tag, {}, (model ? propertiesOf(model) : "") + content);
  }
}
