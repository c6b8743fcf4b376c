/**
 * Edits JSON with comments by splicing, so that all other text stays as it was. jsonc-parser's own `modify`
 * drops the comments beside a removed entry.
 */
import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { Failure } from "../base/failure.ts";

/** A place in a document, such as `["security", "paths_allow", 0]`. */
export type JsonPath = readonly (string | number)[];

/** White space and comments, then a comma. */
const UP_TO_COMMA = /^(?:\s|\/\/[^\n]*\n|\/\*(?:(?!\*\/)[^])*\*\/)*,/;

const endOf = (node: Node): number => node.offset + node.length;

/** A JSON object as text. Each edit gives a new one. */
export class Jsonc {
  readonly text: string;
  readonly #root: Node;

  /** `file` is for messages. Blank text is an empty object. */
  constructor(text: string, private readonly file: string) {
    this.text = text.trim() === "" ? "{}\n" : text;
    const errors: ParseError[] = [];
    const root = parseTree(this.text, errors, { allowTrailingComma: true });
    if (errors[0]) {
      const line = this.text.slice(0, errors[0].offset).split("\n").length;
      throw this.#invalid(`is not valid JSON (${printParseErrorCode(errors[0].error)} on line ${line})`);
    }
    if (root?.type !== "object") throw this.#invalid("does not hold a JSON object");
    this.#root = root;
  }

  get(path: JsonPath): unknown {
    const node = this.#find(path);
    return node && structuredClone(getNodeValue(node));
  }

  /** Missing parents are created. An index past the end of a list appends. */
  set(path: JsonPath, value: unknown): Jsonc {
    const node = this.#find(path);
    if (node) return this.#splice(node.offset, endOf(node), this.#render(value, this.#indentAt(node.offset)));
    const [parentPath, key] = [path.slice(0, -1), path.at(-1) ?? ""];
    const parent = this.#find(parentPath);
    const isIndex = typeof key === "number";
    if (!parent || parent.type === "null") return this.set(parentPath, isIndex ? [value] : { [key]: value });
    if (parent.type !== (isIndex ? "array" : "object")) {
      throw this.#invalid(`has a "${parentPath.join(".")}" that is not ${isIndex ? "a list" : "an object"}`);
    }
    return this.#append(parent, isIndex ? "" : `${JSON.stringify(key)}: `, value);
  }

  remove(path: JsonPath): Jsonc {
    const node = this.#find(path);
    if (!node?.parent) return this;
    const entry = node.parent.type === "property" ? node.parent : node;
    const siblings = entry.parent?.children ?? [];
    const previous = siblings[siblings.indexOf(entry) - 1];
    const comma = this.#commaAfter(entry) ?? (previous && this.#commaAfter(previous));
    // Blanking the comma instead of cutting it keeps the offsets valid.
    const text = comma === undefined
      ? this.text
      : `${this.text.slice(0, comma)}\0${this.text.slice(comma + 1)}`;
    const before = text.slice(0, entry.offset);
    const after = text.slice(endOf(entry)).replace(/^\0[ \t]*/, "");
    const endsLine = /^[ \t]*\r?\n/.test(after);
    const kept = endsLine ? before.replace(/(\r?\n)?[ \t]*$/, "") : before.replace(/\0 +$/, "");
    return new Jsonc((kept + after).replace("\0", ""), this.file);
  }

  #append(parent: Node, label: string, value: unknown): Jsonc {
    const last = parent.children?.at(-1);
    const inside = this.text.slice(parent.offset, endOf(parent) - 1);
    if (last && !inside.includes("\n")) {
      return this.#splice(endOf(last), endOf(last), `, ${label}${JSON.stringify(value)}`);
    }
    const outer = this.#indentAt(parent.offset);
    const indent = last ? this.#indentAt(last.offset) : outer + this.#indentUnit;
    const entry = this.#eol + indent + label + this.#render(value, indent);
    const end = parent.offset + inside.trimEnd().length;
    if (!last) return this.#splice(end, endOf(parent) - 1, entry + this.#eol + outer);
    if (this.#commaAfter(last) !== undefined) return this.#splice(end, end, `${entry},`);
    return this.#splice(endOf(last), end, `,${this.text.slice(endOf(last), end)}${entry}`);
  }

  /** Readers take the last of two equal keys and this finds the first, so an edit would do nothing. */
  #find(path: JsonPath): Node | undefined {
    let node: Node | undefined = this.#root;
    for (const key of path) {
      if (
        node?.type === "object" &&
        (node.children ?? []).filter((p) => p.children?.[0]?.value === key).length > 1
      ) {
        throw this.#invalid(`has "${key}" twice`);
      }
      node = node && findNodeAtLocation(node, [key]);
    }
    return node;
  }

  #commaAfter(node: Node): number | undefined {
    const gap = UP_TO_COMMA.exec(this.text.slice(endOf(node)));
    return gap ? endOf(node) + gap[0].length - 1 : undefined;
  }

  get #eol(): string {
    return this.text.includes("\r\n") ? "\r\n" : "\n";
  }

  get #indentUnit(): string {
    return /^[ \t]+(?=")/m.exec(this.text)?.[0] ?? "  ";
  }

  #indentAt(offset: number): string {
    return /^[ \t]*/.exec(this.text.slice(this.text.lastIndexOf("\n", offset) + 1))?.[0] ?? "";
  }

  #render(value: unknown, indent: string): string {
    return JSON.stringify(value, null, this.#indentUnit).replaceAll("\n", this.#eol + indent);
  }

  #splice(start: number, end: number, replacement: string): Jsonc {
    return new Jsonc(this.text.slice(0, start) + replacement + this.text.slice(end), this.file);
  }

  #invalid(problem: string): Failure {
    return new Failure("config", `${this.file} ${problem}. Fix it first; nothing was changed.`);
  }
}
