/** XML with the position of each element, so that a change leaves every other character as it was. */
import { SAXParser } from "sax";
import { Failure } from "../../base/failure.ts";
import { grouped } from "../../base/wording.ts";

const MAX_DEPTH = 200;
const MAX_ELEMENTS = 2_000_000;

export const DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';

export type Attributes = Readonly<Record<string, string | number | undefined>>;

/** Replaces the source from `start` to `end`. */
export interface Patch {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

export class SourceElement {
  readonly children: SourceElement[] = [];
  text = "";
  /** Without the prefix, which is "w:" in "w:p". */
  readonly name: string;
  readonly prefix: string;
  start = 0;
  contentStart = 0;
  contentEnd = 0;
  end = 0;

  constructor(
    readonly source: string,
    readonly tag: string,
    readonly attributes: Readonly<Record<string, string | undefined>>,
    readonly parent?: SourceElement,
  ) {
    this.prefix = tag.slice(0, tag.indexOf(":") + 1);
    this.name = tag.slice(this.prefix.length);
  }

  get xml(): string {
    return this.source.slice(this.start, this.end);
  }

  get content(): string {
    return this.source.slice(this.contentStart, this.contentEnd);
  }

  child(name: string): SourceElement | undefined {
    return this.children.find((child) => child.name === name);
  }

  /** The value of an attribute that has a prefix, whichever it is. */
  prefixed(name: string): string | undefined {
    return Object.entries(this.attributes).find(([key]) => key.endsWith(`:${name}`))?.[1];
  }

  *descendants(): Generator<SourceElement> {
    for (const child of this.children) {
      yield child;
      yield* child.descendants();
    }
  }

  /** From its parent outwards. */
  ancestors(): SourceElement[] {
    return this.parent ? [this.parent, ...this.parent.ancestors()] : [];
  }

  replacedBy(text: string): Patch {
    return { start: this.start, end: this.end, text };
  }

  /** An attribute that is undefined is removed. */
  changed(attributes: Attributes, content = this.content): Patch {
    return this.replacedBy(element(this.tag, { ...this.attributes, ...attributes }, content));
  }
}

/** The root element. */
export function parseSource(xml: string): SourceElement {
  const parser = new SAXParser(true, {
    position: true,
    maxBufferLength: Infinity,
    strictEntities: true,
    maxTagDepth: MAX_DEPTH,
  });
  let root: SourceElement | undefined;
  let open: SourceElement | undefined;
  let count = 0;
  parser.onerror = (error) => {
    throw error;
  };
  parser.onopentag = ({ name, attributes }) => {
    if (++count > MAX_ELEMENTS) {
      throw new Failure("limit", `A part of the file has over ${grouped(MAX_ELEMENTS)} elements.`);
    }
    const opened = new SourceElement(xml, name, attributes as Record<string, string>, open);
    opened.start = parser.startTagPosition - 1;
    opened.contentStart = parser.position;
    open?.children.push(opened);
    root ??= opened;
    open = opened;
  };
  parser.ontext = parser.oncdata = (text) => {
    if (open) open.text += text;
  };
  parser.onclosetag = () => {
    if (!open) return;
    open.end = parser.position;
    open.contentEnd = Math.max(open.contentStart, parser.startTagPosition - 1);
    open = open.parent;
  };
  parser.write(xml).close();
  if (root === undefined) throw new Error("a part is empty");
  return root;
}

export function insertion(at: number, text: string): Patch {
  return { start: at, end: at, text };
}

/** Insertions at one position keep their order. */
export function patched(source: string, patches: readonly Patch[]): string {
  const sorted = patches.toSorted((a, b) => a.start - b.start || a.end - b.end);
  return sorted.map(({ start, text }, i) => source.slice(sorted[i - 1]?.end ?? 0, start) + text).join("") +
    source.slice(sorted.at(-1)?.end ?? 0);
}

export function escaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** `content` is XML. */
export function element(tag: string, attributes: Attributes, content = ""): string {
  const written = Object.entries(attributes).map(([name, value]) =>
    value === undefined
      ? ""
      : ` ${name}="${escaped(String(value)).replace(/["\n\r\t]/g, (sign) => `&#${sign.charCodeAt(0)};`)}"`
  ).join("");
  return content === "" ? `<${tag}${written}/>` : `<${tag}${written}>${content}</${tag}>`;
}

/** Office refuses to open a file that holds a character which XML forbids. */
export function requireStorable(text: string): void {
  const [found] = /(?![\t\n\r\x7f-\x9f])[\p{Cc}\p{Cs}\ufffe\uffff]/u.exec(text) ?? [];
  if (found === undefined) return;
  const code = found.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
  throw new Failure(
    "input",
    `The text has the character U+${code}, which a document cannot hold. Remove it.`,
  );
}
