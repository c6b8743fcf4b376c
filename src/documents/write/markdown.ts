/** Markdown as the blocks that the Word and PDF writers lay out. */
import markdownIt, { type Token } from "markdown-it";
import { Failure } from "../../base/failure.ts";

const MAX_NESTING = 40;
const LINK = /^(https?|mailto|tel):/i;

export interface Format {
  readonly bold?: boolean;
  readonly italic?: boolean;
  readonly strike?: boolean;
  readonly underline?: boolean;
  readonly code?: boolean;
  readonly raised?: boolean;
  readonly lowered?: boolean;
  readonly link?: string;
}

/** A picture's text is its description. A line break is "\n". */
export interface Span extends Format {
  readonly text: string;
  readonly picture?: string;
}

export type Alignment = "left" | "center" | "right";

export type Block =
  | { readonly kind: "paragraph"; readonly spans: readonly Span[] }
  | { readonly kind: "heading"; readonly level: number; readonly spans: readonly Span[] }
  | { readonly kind: "code"; readonly text: string }
  | { readonly kind: "rule" }
  | { readonly kind: "quote"; readonly blocks: readonly Block[] }
  /** `start` is undefined for bullets. */
  | {
    readonly kind: "list";
    readonly start: number | undefined;
    readonly items: readonly (readonly Block[])[];
  }
  | TableBlock;

export interface TableBlock {
  readonly kind: "table";
  readonly alignments: readonly Alignment[];
  /** The first is the header. */
  readonly rows: readonly (readonly (readonly Span[])[])[];
}

const FORMATS = new Map<string, keyof Format>([
  ["strong", "bold"],
  ["b", "bold"],
  ["em", "italic"],
  ["i", "italic"],
  ["s", "strike"],
  ["u", "underline"],
  ["sup", "raised"],
  ["sub", "lowered"],
]);

export const plainText = (spans: readonly Span[]): string => spans.map(({ text }) => text).join("");

/** HTML other than a few tags for formatting stays text. */
function spansOf(tokens: readonly Token[]): Span[] {
  let format: Format = {};
  return tokens.flatMap((token): Span[] => {
    const { type, content } = token;
    const [, closing, html] = type === "html_inline" && /^<(\/?)(\w+)\s*\/?>$/.exec(content.toLowerCase()) ||
      [];
    const switched = FORMATS.get(html ?? token.tag);
    const href = String(token.attrGet("href") ?? "");
    if (switched) format = { ...format, [switched]: html ? !closing : token.nesting === 1 };
    else if (token.tag === "a") format = { ...format, link: LINK.test(href) ? href : undefined };
    else if (type === "image") return [{ text: content, picture: String(token.attrGet("src") ?? "") }];
    else if (type === "hardbreak" || html === "br") return [{ text: "\n" }];
    else if (type === "softbreak") return [{ ...format, text: " " }];
    else if (content && !(type === "html_inline" && content.startsWith("<!--"))) {
      return [{ ...format, code: type === "code_inline", text: content }];
    }
    return [];
  });
}

interface Node {
  readonly token: Token;
  readonly children: Node[];
}

function blockOf({ token, children }: Node, lines: readonly string[]): Block {
  const blocksIn = (nodes: readonly Node[]) => nodes.map((node) => blockOf(node, lines));
  const spansIn = ([inline]: readonly Node[]) => spansOf(inline?.token.children ?? []);
  switch (token.type) {
    case "heading_open":
      return { kind: "heading", level: Number(token.tag.slice(1)), spans: spansIn(children) };
    case "fence":
    case "code_block":
      return { kind: "code", text: token.content.replace(/\n$/, "") };
    case "hr":
      return { kind: "rule" };
    case "blockquote_open":
      return { kind: "quote", blocks: blocksIn(children) };
    case "bullet_list_open":
    case "ordered_list_open": {
      const start = token.tag === "ol" ? Number(token.attrGet("start") ?? 1) : undefined;
      return { kind: "list", start, items: children.map((item) => blocksIn(item.children)) };
    }
    case "table_open": {
      const rows = children.flatMap((section) => section.children);
      for (const row of rows) requireAllCells(row, lines);
      const alignments = (rows[0]?.children ?? []).map(({ token }) =>
        (/center|right/.exec(String(token.attrGet("style")))?.[0] ?? "left") as Alignment
      );
      return {
        kind: "table",
        alignments,
        rows: rows.map((row) => row.children.map((cell) => spansIn(cell.children))),
      };
    }
    default:
      return { kind: "paragraph", spans: spansIn(children) };
  }
}

/** Markdown drops the cells that the header has no column for. */
function requireAllCells({ token, children }: Node, lines: readonly string[]): void {
  const line = token.map?.[0] ?? 0;
  const cells = (lines[line] ?? "").replace(/^[\s>]*\|/, "").split(/(?<!\\)\|/);
  if (cells.slice(children.length).join("").trim() === "") return;
  throw new Failure(
    "input",
    `Line ${line + 1} has more cells than its table's header. Write a bar inside a cell as \\|.`,
  );
}

export function parseMarkdown(markdown: string): Block[] {
  const parser = markdownIt({ html: true }).disable("html_block");
  // Addresses are judged later, and a picture's path must stay as it was typed.
  parser.validateLink = () => true;
  parser.normalizeLink = (address) => address;
  const top: Node[] = [];
  const open = [top];
  for (const token of parser.parse(markdown, {})) {
    const node = { token, children: [] };
    if (token.nesting === -1) open.pop();
    else open.at(-1)?.push(node);
    if (token.nesting === 1 && open.push(node.children) > MAX_NESTING) {
      throw new Failure(
        "limit",
        `The Markdown's lists and quotes are nested more than ${MAX_NESTING / 2} deep.`,
      );
    }
  }
  const lines = markdown.split(/\r\n?|\n/);
  return top.map((node) => blockOf(node, lines));
}

/** With those inside quotes and lists. */
export function allBlocks(blocks: readonly Block[]): Block[] {
  return blocks.flatMap((block) => [
    block,
    ...allBlocks(block.kind === "quote" ? block.blocks : block.kind === "list" ? block.items.flat() : []),
  ]);
}

export function allSpans(blocks: readonly Block[]): Span[] {
  return allBlocks(blocks).flatMap((block) => {
    if (block.kind === "table") return block.rows.flat(2);
    return block.kind === "code" ? [{ text: block.text }] : "spans" in block ? block.spans : [];
  });
}
