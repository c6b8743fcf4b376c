/** Guesses a brand's colours from its site. Only colours leave this file, never the page's words. */
import { colord } from "colord";
import { Failure } from "../../../base/failure.ts";
import { visitHtml } from "../blocks/html_tokens.ts";
import { fetchPublic, type Network } from "./public_web.ts";

const TIME_LIMIT_MS = 15_000;
const MAX_STYLESHEETS = 3;
const MAX_COLOURS = 6;
const COLOUR = /#(?:[\da-f]{3}){1,2}\b|(?:rgb|hsl)\([^()]{5,40}\)/gi;

/** The site's declared theme colour, then its most used colours that are not greys. */
export async function brandColours(site: URL, network: Network, cancelled: AbortSignal): Promise<string[]> {
  const signal = AbortSignal.any([cancelled, AbortSignal.timeout(TIME_LIMIT_MS)]);
  const page = await fetchPublic(site, network, signal).catch((error) => {
    cancelled.throwIfAborted();
    throw error instanceof Failure
      ? error
      : new Failure("system", `${site.host} cannot be reached. Give primary instead.`);
  });
  const declared: string[] = [], styles: string[] = [], sheets: URL[] = [];
  visitHtml(page.text, {
    tag({ name, attributes }) {
      styles.push(attributes.get("style") ?? "");
      if (name === "meta" && attributes.get("name") === "theme-color") {
        declared.push(attributes.get("content") ?? "");
      }
      const sheet = name === "link" && attributes.get("rel") === "stylesheet" &&
        URL.parse(attributes.get("href") ?? "", page.url);
      if (sheet) sheets.push(sheet);
    },
    code: ({ name }, source) => void (name === "style" && styles.push(source)),
  });
  const fetched = await Promise.allSettled(
    sheets.slice(0, MAX_STYLESHEETS).map((url) => fetchPublic(url, network, signal)),
  );
  for (const sheet of fetched) if (sheet.status === "fulfilled") styles.push(sheet.value.text);

  const vivid = (texts: readonly string[]) =>
    texts.map((text) => colord(text)).filter((colour) => {
      const { s, l } = colour.toHsl();
      return colour.isValid() && s >= 25 && l >= 12 && l <= 85;
    }).map((colour) => colour.alpha(1).toHex());
  const used = Map.groupBy(vivid(styles.join("\n").match(COLOUR) ?? []), (hex) => hex);
  const byUse = [...used].sort(([, a], [, b]) => b.length - a.length).map(([hex]) => hex);
  return [...new Set([...vivid(declared), ...byUse])].slice(0, MAX_COLOURS);
}
