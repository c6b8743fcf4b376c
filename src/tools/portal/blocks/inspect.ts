/** Finds where the rules fire in a block's code. This and the parsers are loaded on first use. */
import { inspectMarkup } from "./markup.ts";
import type { Hit } from "./rules.ts";
import { inspectScripts } from "./script.ts";
import { inspectStyles } from "./styles.ts";

export function inspect({ html, css }: { html: string; css: string }, bound: boolean): Hit[] {
  const markup = inspectMarkup(html);
  const styles = inspectStyles(css);
  const hits = [...markup.hits, ...inspectScripts(markup.scripts, bound), ...styles.hits];
  // The portal's rewriting works on the raw text, comments and strings included.
  const dollar = html.search(/\$['"`&$\d]/);
  if (dollar >= 0) hits.push({ rule: "no_raw_dollar", field: "html", offset: dollar });
  if (styles.firstHexColour !== undefined && !styles.usesVariables && !html.includes("var(--")) {
    hits.push({ rule: "enforce_theme_vars", field: "css", offset: styles.firstHexColour });
  }
  return hits.sort((a, b) => (a.offset ?? html.length) - (b.offset ?? html.length));
}
