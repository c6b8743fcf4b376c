/** The authoring rules: their names, default levels and advice. */

export type Level = "error" | "warn" | "off";

export const RULES = {
  no_css_in_html: ["error", "Styles belong in css, not in a style element or stylesheet link."],
  no_html_in_css: ["error", "css cannot hold tags."],
  no_doctype_html_tags: [
    "error",
    "A block is a fragment: leave out the doctype and the html, head and body tags.",
  ],
  no_unsafe_js: ["error", "Do not use eval, the Function constructor or document.write."],
  no_raw_dollar: [
    "error",
    "A $ before a quote, backtick, &, $ or digit is rewritten by the portal and blanks the block. Write &#36; in markup and \\x24 in a string.",
  ],
  script_syntax: ["error", "The script does not parse."],
  no_external_script_src: [
    "warn",
    "The portal strips script tags with src. Use zPortal.resources.load(url).",
  ],
  no_inline_event_handlers: ["warn", "Use addEventListener instead of an on… attribute."],
  angular_interpolation: [
    "warn",
    "AngularJS evaluates {{ in markup. Write &#123;&#123; or set the text from script.",
  ],
  no_deprecated_data_api: [
    "warn",
    "Use currentBlock.queryResults and currentBlock.config instead of .data, .columns and .siteConfig.",
  ],
  require_top_level_config: ["warn", "Gather the script's settings in a CONFIG variable at its top."],
  require_debug_toggle: ["warn", "Put logging behind a DEBUG flag."],
  require_init: ["warn", "Start the work from one init() call or a self-invoking function."],
  require_loaded_callback: [
    "warn",
    "An asynchronous script must call what currentBlock.getOnLoadedCallback() returns.",
  ],
  no_data_polling: ["warn", "The data is there when the script runs: drop setInterval and DOMContentLoaded."],
  require_query_binding: [
    "warn",
    "The script reads query results, but no query is bound. Use bind_block_query.",
  ],
  no_amcharts_loader: ["warn", "Load amCharts with zPortal.resources.load instead of AMCHARTS_LOADER."],
  enforce_theme_vars: ["warn", "Take colours from the theme's variables, such as var(--color-primary)."],
  naming_css_scope: ["warn", "This selector reaches the whole page. Put it under the block's own class."],
} as const satisfies Record<string, readonly [Level, string]>;

export type Rule = keyof typeof RULES;

/** A place where a rule fires. */
export interface Hit {
  readonly rule: Rule;
  readonly field: "html" | "css";
  /** An offset into the field's text. */
  readonly offset?: number;
  readonly detail?: string;
}

export interface Finding {
  readonly rule: string;
  readonly level: "error" | "warn";
  readonly message: string;
  readonly field?: "html" | "css";
  readonly line?: number;
}
