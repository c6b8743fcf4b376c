/** XML as small trees. Names lose their namespace prefix, since each producer picks its own. */
import { SAXParser } from "sax";
import { Failure } from "../base/failure.ts";
import { grouped } from "../base/wording.ts";

const MAX_DEPTH = 200;
const MAX_TREE_ELEMENTS = 2_000_000;
const CHUNK = 1 << 14;

export class Element {
  readonly children: Element[] = [];
  text = "";
  /** How much of its parent's text comes before it. */
  offset = 0;

  constructor(readonly name: string, readonly attributes: Readonly<Record<string, string | undefined>>) {}

  /** The first element down this path of names. */
  child(name: string, ...deeper: string[]): Element | undefined {
    const found = this.children.find((child) => child.name === name);
    const [next, ...rest] = deeper;
    return next === undefined ? found : found?.child(next, ...rest);
  }

  /** The `val` attribute of that element, which is how Word writes a property. */
  value(name: string, ...deeper: string[]): string | undefined {
    return this.child(name, ...deeper)?.attributes.val;
  }

  /** The outermost elements below this one that have one of these names. */
  find(...names: string[]): Element[] {
    return this.children.flatMap((child) => names.includes(child.name) ? [child] : child.find(...names));
  }

  /** Its text and its children in the order in which they were written. */
  content(): (string | Element)[] {
    const pieces = this.children.flatMap((child, i) => [
      this.text.slice(this.children[i - 1]?.offset ?? 0, child.offset),
      child,
    ]);
    return [...pieces, this.text.slice(this.children.at(-1)?.offset ?? 0)].filter((piece) => piece !== "");
  }
}

const localName = (name: string): string => name.slice(name.indexOf(":") + 1);

/** A prefixed attribute wins over a bare one, so `id` is the `r:id` of an element that has both. */
function attributesOf(written: Readonly<Record<string, string>>): Record<string, string> {
  const attributes: Record<string, string> = {};
  for (const key in written) {
    const value = written[key] ?? "";
    if (!key.includes(":")) attributes[key] ??= value;
    else if (!key.startsWith("xmlns:")) attributes[localName(key)] = value;
  }
  return attributes;
}

/** Takes XML piece by piece, and hands out the outermost elements with given names as each is complete. */
export class ElementParser {
  readonly #parser: SAXParser;
  readonly #open: Element[] = [];
  readonly #complete: Element[] = [];

  /**
   * An element named in `headers` is handed out as it opens, without its content, which is searched on.
   * The dialect "html" knows entities such as `&nbsp;`, and forgives mistakes.
   */
  constructor(names: readonly string[], headers: readonly string[] = [], dialect: "xml" | "html" = "xml") {
    const open = this.#open;
    const strict = dialect === "xml";
    let size = 0;
    this.#parser = new SAXParser(strict, {
      position: false,
      lowercase: !strict,
      maxBufferLength: Infinity,
      strictEntities: strict,
      maxTagDepth: MAX_DEPTH,
    });
    this.#parser.onerror = (error) => {
      throw error;
    };
    this.#parser.onopentag = (tag) => {
      const name = localName(tag.name);
      const parent = open.at(-1);
      if (!parent && !names.includes(name)) {
        if (headers.includes(name)) this.#complete.push(new Element(name, attributesOf(tag.attributes)));
        return;
      }
      size = parent ? size + 1 : 1;
      if (size > MAX_TREE_ELEMENTS) {
        throw new Failure(
          "limit",
          `one of its tables or rows has over ${grouped(MAX_TREE_ELEMENTS)} elements.`,
        );
      }
      const element = new Element(name, attributesOf(tag.attributes));
      element.offset = parent?.text.length ?? 0;
      parent?.children.push(element);
      open.push(element);
    };
    this.#parser.ontext = this.#parser.oncdata = (text) => {
      const element = open.at(-1);
      if (element) element.text += text;
    };
    this.#parser.onclosetag = () => {
      const element = open.pop();
      if (element && open.length === 0) this.#complete.push(element);
    };
  }

  *write(xml: string, checkpoint: () => void): Generator<Element> {
    for (let start = 0; start < xml.length; start += CHUNK) {
      checkpoint();
      this.#parser.write(xml.slice(start, start + CHUNK));
      yield* this.#complete.splice(0);
    }
  }

  /** The element that has not ended yet, if there is one. */
  unclosed(): Element[] {
    return this.#open.slice(0, 1);
  }

  /** Throws if the XML was cut short. */
  close(): void {
    this.#parser.close();
  }
}

/** Yields the outermost elements that have one of these names, so that a huge part is never one tree. */
export function* elementsIn(
  xml: string,
  names: readonly string[],
  checkpoint: () => void,
): Generator<Element> {
  const parser = new ElementParser(names);
  yield* parser.write(xml, checkpoint);
  parser.close();
}
