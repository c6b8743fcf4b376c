import type { Redactor } from "../../policy/redactor.ts";
import { redactAcross, redactTogether } from "../document.ts";
import { paragraphPatches } from "./paragraph_edit.ts";
import { type Dialect, type Paragraph, paragraphsIn } from "./paragraphs.ts";
import { parseSource, type Patch, patched, type SourceElement } from "./xml_source.ts";

const rowOf = ({ element }: Paragraph) => element.ancestors().findLast(({ name }) => name === "tr");

/** A part of a Word or PowerPoint file that holds text. */
export class Story {
  readonly root: SourceElement;
  readonly paragraphs: readonly Paragraph[];
  /** A line for each paragraph. A secret shares the line of the label before it, by which redaction knows it. */
  readonly text: string;
  /** For each paragraph, the character that comes before it in `text`. */
  readonly #separators: readonly string[];

  constructor(
    readonly place: { readonly part: string; readonly label: string; readonly dialect: Dialect },
    readonly xml: string,
    private readonly redactor: Redactor,
  ) {
    this.root = parseSource(xml);
    const paragraphs = this.paragraphs = paragraphsIn(this.root, place.dialect);
    const across = redactAcross(paragraphs.map(({ text }) => text), redactor);
    this.#separators = paragraphs.map((it, i) => {
      const before = paragraphs[i - 1];
      if (!before) return "";
      return across[i] !== it.text && rowOf(it) && rowOf(it) === rowOf(before) ? " " : "\n";
    });
    this.text = paragraphs.map(({ text }, i) => this.#separators[i] + text).join("");
  }

  /** The redacted text of each story's paragraphs. A key may go on from one slide to the next. */
  static redacted(stories: readonly Story[], redactor: Redactor): Map<Story, string[]> {
    const all = redactTogether(
      stories.flatMap(({ paragraphs }) => paragraphs.map(({ text }) => text)),
      redactor,
    );
    let next = 0;
    return new Map(stories.map((story) => {
      const alone = all.slice(next, next += story.paragraphs.length);
      const across = redactAcross(alone, redactor);
      return [story, alone.map((text, i) => story.#separators[i] === " " ? across[i] ?? "" : text)];
    }));
  }

  /** `changes` are to its text, and `markup` to other places in its XML. */
  changed(changes: readonly Patch[], markup: readonly Patch[] = []): Story {
    if (changes.length + markup.length === 0) return this;
    const patches = [...paragraphPatches(this.paragraphs, changes, this.place.dialect), ...markup];
    return new Story(this.place, patched(this.xml, patches), this.redactor);
  }
}
