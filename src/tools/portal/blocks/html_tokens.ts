/** HTML as tokens. A tree would drop the tags that a fragment may not have, and takes quadratic time when deep. */
import { type Token, Tokenizer, TokenizerMode } from "parse5";

export interface Tag {
  readonly name: string;
  readonly attributes: ReadonlyMap<string, string>;
  readonly offset: number;
}

export interface HtmlVisitor {
  /** The doctype arrives as a tag named "!doctype". */
  tag(tag: Tag): void;
  /** The source of a script or style element. */
  code(tag: Tag, source: string, offset: number): void;
  /** A run of text outside those, with its character references unresolved. */
  text?(source: string, offset: number): void;
}

const RAW_MODES = new Map<string, Tokenizer["state"]>([
  ["script", TokenizerMode.SCRIPT_DATA],
  ["style", TokenizerMode.RAWTEXT],
  ["textarea", TokenizerMode.RCDATA],
]);

export function visitHtml(html: string, visitor: HtmlVisitor): void {
  let open: { tag: Tag; from: number } | undefined;
  const close = (to: number | undefined) => {
    if (open) visitor.code(open.tag, html.slice(open.from, to), open.from);
    open = undefined;
  };
  const offsetOf = ({ location }: Token.Token) => location?.startOffset ?? 0;
  const ignore = () => {};
  const tokenizer: Tokenizer = new Tokenizer({ sourceCodeLocationInfo: true }, {
    onStartTag(token) {
      const attributes = new Map(token.attrs.map(({ name, value }) => [name, value]));
      const tag = { name: token.tagName, attributes, offset: offsetOf(token) };
      visitor.tag(tag);
      tokenizer.state = RAW_MODES.get(tag.name) ?? tokenizer.state;
      if (tag.name === "script" || tag.name === "style") open = { tag, from: token.location?.endOffset ?? 0 };
    },
    onEndTag: (token) => close(offsetOf(token)),
    onEof: () => close(undefined),
    onDoctype: (token) => visitor.tag({ name: "!doctype", attributes: new Map(), offset: offsetOf(token) }),
    onCharacter(token) {
      if (!open) visitor.text?.(html.slice(offsetOf(token), token.location?.endOffset), offsetOf(token));
    },
    onComment: ignore,
    onNullCharacter: ignore,
    onWhitespaceCharacter: ignore,
  });
  tokenizer.write(html, true);
}
