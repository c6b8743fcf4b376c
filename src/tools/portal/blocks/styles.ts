/** Reads CSS token by token: a tree parser does not know all of CSS nesting, and is slow on many errors. */
import type { CssNode, SelectorList } from "css-tree";
// The package's main entry would bring in megabytes of property data that nothing here needs.
import parseSelectors from "css-tree/selector-parser";
import * as css from "css-tree/tokenizer";
import type { Hit } from "./rules.ts";

export interface Styles {
  readonly hits: Hit[];
  firstHexColour?: number;
  usesVariables?: boolean;
}

function isPageWide(part: CssNode): boolean {
  return part.type === "Combinator" || part.type === "PseudoElementSelector" ||
    (part.type === "TypeSelector" && /^(\*|html|body)$/i.test(part.name)) ||
    (part.type === "PseudoClassSelector" && part.name.toLowerCase() === "root");
}

function reachesWholePage(prelude: string): boolean {
  if (!/\*|html|body|:root/i.test(prelude)) return false;
  try {
    const { children }: SelectorList = parseSelectors(prelude, { context: "selectorList" });
    return children.some((selector) =>
      selector.type === "Selector" && selector.children.toArray().every(isPageWide)
    );
  } catch {
    // A browser drops a rule whose selector does not parse.
    return false;
  }
}

export function inspectStyles(source: string): Styles {
  const styles: Styles = { hits: [] };
  /** For each open brace, whether a style rule encloses it. */
  const scoped: boolean[] = [];
  /** The selector or declaration being read; only its last token tells which of the two it is. */
  let piece: { start: number; isAtRule: boolean; hash?: number } | undefined;
  let brackets = 0;
  css.tokenize(source, (type: number, start: number, end: number) => {
    if (type === css.WhiteSpace || type === css.Comment) return;
    piece ??= { start, isAtRule: type === css.AtKeyword };
    if (type === css.Hash) piece.hash ??= start;
    if (type === css.Function && source.slice(start, end).toLowerCase() === "var(") {
      styles.usesVariables = true;
    }
    if (type === css.Function || type === css.LeftParenthesis) brackets++;
    if (type === css.RightParenthesis) brackets = Math.max(0, brackets - 1);
    // Inside brackets, < is a comparison operator.
    if (type === css.Delim && brackets === 0 && /^<[a-z/!]/i.test(source.slice(start, start + 2))) {
      styles.hits.push({ rule: "no_html_in_css", field: "css", offset: start });
    }
    if (type === css.LeftCurlyBracket) {
      const nested = scoped.at(-1) ?? false;
      if (!nested && !piece.isAtRule && reachesWholePage(source.slice(piece.start, start))) {
        styles.hits.push({ rule: "naming_css_scope", field: "css", offset: piece.start });
      }
      scoped.push(nested || !piece.isAtRule);
      piece = undefined;
    } else if (type === css.Semicolon || type === css.RightCurlyBracket) {
      styles.firstHexColour ??= piece.hash;
      if (type === css.RightCurlyBracket) scoped.pop();
      piece = undefined;
    }
  });
  return styles;
}
