import { visitHtml } from "./html_tokens.ts";
import type { Hit, Rule } from "./rules.ts";

export interface Script {
  readonly source: string;
  readonly offset: number;
  /** A `handler` is script in an attribute. The rules about a script's layout do not apply to it. */
  readonly type: "script" | "module" | "handler";
}

const PAGE_TAGS = ["!doctype", "html", "head", "body"];
const CLASSIC_TYPE = /^((text|application)\/(x-)?(java|ecma|j)script)?$/;

export function inspectMarkup(html: string): { hits: Hit[]; scripts: Script[] } {
  const hits: Hit[] = [];
  const scripts: Script[] = [];
  const hit = (rule: Rule, offset: number) => hits.push({ rule, field: "html", offset });
  visitHtml(html, {
    tag({ name, attributes, offset }) {
      if (PAGE_TAGS.includes(name)) hit("no_doctype_html_tags", offset);
      if (name === "style" || (name === "link" && /\bstylesheet\b/i.test(attributes.get("rel") ?? ""))) {
        hit("no_css_in_html", offset);
      }
      if (name === "script" && attributes.has("src")) hit("no_external_script_src", offset);
      for (const [attribute, value] of attributes) {
        if (value.includes("{{")) hit("angular_interpolation", offset);
        const isHandler = /^on[a-z]{3,}$/.test(attribute);
        if (isHandler) hit("no_inline_event_handlers", offset);
        const source = isHandler
          ? value
          : attribute === "href"
          ? /^\s*javascript:(.*)/is.exec(value)?.[1]
          : undefined;
        if (source !== undefined) scripts.push({ source, offset, type: "handler" });
      }
    },
    code({ name, attributes }, source, offset) {
      const type = attributes.get("type")?.trim().toLowerCase() ?? "";
      if (name !== "script" || source.trim() === "") return;
      if (type === "module" || CLASSIC_TYPE.test(type)) {
        scripts.push({ source, offset, type: type === "module" ? type : "script" });
      }
    },
    text(source, offset) {
      if (source.includes("{{")) hit("angular_interpolation", offset);
    },
  });
  return { hits, scripts };
}
