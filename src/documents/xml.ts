/** XML as small trees. Names lose their namespace prefix, since each producer picks its own. */
import { SAXParser } from "sax";
import { Failure } from "../base/failure.ts";
import { grouped } from "../base/wording.ts";

const MAX_DEPTH = 200;
const MAX_TREE_ELEMENTS = 2_000_000;
const CHUNK = 1 << 16;

export class Element {
  readonly children: Element[] = [];
  text = "";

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
}

const localName = (name: string): string => name.slice(name.indexOf(":") + 1);

/** Yields the outermost elements that have one of these names, so that a huge part is never one tree. */
export function* elementsIn(
  xml: string,
  names: readonly string[],
  checkpoint: () => void,
): Generator<Element> {
  const parser = new SAXParser(true, {
    position: false,
    maxBufferLength: Infinity,
    strictEntities: true,
    maxTagDepth: MAX_DEPTH,
  });
  const open: Element[] = [];
  const complete: Element[] = [];
  let size = 0;
  parser.onerror = (error) => {
    throw error;
  };
  parser.onopentag = (tag) => {
    const name = localName(tag.name);
    if (open.length === 0 && !names.includes(name)) return;
    size = open.length === 0 ? 1 : size + 1;
    if (size > MAX_TREE_ELEMENTS) {
      throw new Failure(
        "limit",
        `one of its tables or rows has over ${grouped(MAX_TREE_ELEMENTS)} elements.`,
      );
    }
    const attributes: Record<string, string> = {};
    for (const [key, value] of Object.entries(tag.attributes)) attributes[localName(key)] = value;
    const element = new Element(name, attributes);
    open.at(-1)?.children.push(element);
    open.push(element);
  };
  parser.ontext = parser.oncdata = (text) => {
    const element = open.at(-1);
    if (element) element.text += text;
  };
  parser.onclosetag = () => {
    const element = open.pop();
    if (element && open.length === 0) complete.push(element);
  };
  for (let start = 0; start < xml.length; start += CHUNK) {
    checkpoint();
    parser.write(xml.slice(start, start + CHUNK));
    yield* complete.splice(0);
  }
  parser.close();
}
