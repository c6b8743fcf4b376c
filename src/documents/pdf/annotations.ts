/** What lies on top of a page: comments, links, and what was typed into a form. */
import type { Engine } from "./engine.ts";

/** By `FPDF_ANNOTATION_SUBTYPE`. */
const LINK = 2, POPUP = 16, WIDGET = 20;
const TEXT_MARKS = new Map([[9, "Highlight"], [10, "Underline"], [11, "Underline"], [12, "Strikeout"]]);
const MAX_QUOTE = 200;

export interface PageHandles {
  readonly document: number;
  readonly form: number;
  readonly page: number;
  /** 0 if the page's words must not be quoted. */
  readonly textPage: number;
}

export function annotationsOn(engine: Engine, handles: PageHandles, checkpoint: () => void): string[] {
  const { api } = engine;
  const notes = new Set<string>();
  for (let i = 0, count = api.FPDFPage_GetAnnotCount(handles.page); i < count; i++) {
    checkpoint();
    const annotation = api.FPDFPage_GetAnnot(handles.page, i);
    const note = annotation && describe(engine, handles, annotation);
    if (note) notes.add(`[${note}]`);
    api.FPDFPage_CloseAnnot(annotation);
  }
  return [...notes];
}

function describe(engine: Engine, { document, form, textPage }: PageHandles, annotation: number): string {
  const { api } = engine;
  const subtype = api.FPDFAnnot_GetSubtype(annotation);
  if (subtype === POPUP) return "";
  if (subtype === WIDGET) {
    const name = engine.text((...buffer) => api.FPDFAnnot_GetFormFieldName(form, annotation, ...buffer));
    const value = engine.text((...buffer) => api.FPDFAnnot_GetFormFieldValue(form, annotation, ...buffer)) ||
      entry(engine, annotation, "V");
    return value && `Field ${name || entry(engine, annotation, "T")}: ${value}`;
  }
  if (subtype === LINK) {
    const action = api.FPDFLink_GetAction(api.FPDFAnnot_GetLink(annotation));
    const address = engine.text((...buffer) =>
      api.FPDFAction_GetURIPath(document, action, ...buffer), "utf-8") ||
      engine.text((...buffer) => api.FPDFAction_GetFilePath(action, ...buffer), "utf-8");
    return address && `Link${quoteUnder(engine, textPage, annotation)}: ${address}`;
  }
  const mark = TEXT_MARKS.get(subtype);
  const author = entry(engine, annotation, "T");
  const comment = entry(engine, annotation, "Contents") ||
    entry(engine, annotation, "RC").replace(/<[^<>]*>/g, " ").trim();
  if (!comment && !mark) return "";
  return (mark ?? "Comment") + (mark ? quoteUnder(engine, textPage, annotation) : "") +
    (author && ` by ${author}`) +
    (comment && `: ${comment}`);
}

function entry(engine: Engine, annotation: number, key: string): string {
  const name = engine.copyIn(new TextEncoder().encode(`${key}\0`));
  const text = engine.text((...buffer) => engine.api.FPDFAnnot_GetStringValue(annotation, name, ...buffer));
  engine.api.free(name);
  return text;
}

/** The words that an annotation covers. */
function quoteUnder(engine: Engine, textPage: number, annotation: number): string {
  const { api } = engine;
  if (!textPage || !api.FPDFAnnot_GetRect(annotation, engine.scratch)) return "";
  const [x1, y1, x2, y2] = [engine.float(0), engine.float(1), engine.float(2), engine.float(3)];
  // A little smaller, since the box often touches the letters around it.
  const box = [
    Math.min(x1, x2) + 1.5,
    Math.max(y1, y2) - 2.5,
    Math.max(x1, x2) - 1.5,
    Math.min(y1, y2) + 2.5,
  ] as const;
  const words = engine.text((buffer, size) =>
    2 * api.FPDFText_GetBoundedText(textPage, ...box, buffer, size / 2)
  );
  // A key that starts on another page is not known as one here. No word of prose is that long.
  const quote = words.replace(/\s+/g, " ").replace(
    /[^\s\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]{20,}/gu,
    "…",
  );
  return quote && ` on "${quote.length > MAX_QUOTE ? `${quote.slice(0, MAX_QUOTE)}…` : quote}"`;
}
