/** A PDF, page by page. */
import { Failure } from "../../base/failure.ts";
import { counted } from "../../base/wording.ts";
import { hasPlaceholder } from "../../policy/redactor.ts";
import type { JobContext } from "../../workers/job.ts";
import { paragraphOf, type Section, textRun } from "../blocks.ts";
import { damaged, type Reader, TextBudget } from "../document.ts";
import { render } from "../markdown.ts";
import { selectPages } from "../selections.ts";
import { annotationsOn } from "./annotations.ts";
import { hasBrokenStream } from "./damage.ts";
import { Engine } from "./engine.ts";
import { blocksOf } from "./layout.ts";
import { LatestTable } from "./tables.ts";
import { wordsOn } from "./words.ts";

const MAX_PAGES = 200;
/** A private key is never longer than this many pages, so redaction reads this far around each page. */
const KEY_PAGES = 2;
/** The share of a page's characters that may be unknown, as bullets and symbols often are. */
const MAX_UNMAPPED = 0.3;

const DAMAGED_PAGE = "[This page is damaged.]";
const UNMAPPED_PAGE = "[This page's fonts do not say which letters they draw, so its text may be wrong.]";

export const reader: Reader = {
  async textOf(file, { pages: notation }, context) {
    const bytes = file.slice(0, file.size);
    const { total, asked, pages } = await Engine.withDocument(bytes, context, (engine, document) => {
      const total = pageCount(engine, document);
      const asked = selectPages(notation ?? "1-", total);
      return {
        total,
        asked,
        pages: readPages(engine, document, withNeighbours(asked.slice(0, MAX_PAGES), total), context),
      };
    });
    const rendered = render([...pages.values()], context.redactor);
    const texts = new Map([...pages].map(([number, { remark }], i) => [
      number,
      [remark, rendered[i]?.markdown].filter(Boolean).join("\n"),
    ]));
    const shown = asked.slice(0, MAX_PAGES);
    const fault = hasBrokenStream(bytes) ? damaged("a part of it cannot be unpacked") : undefined;
    if (shown.every((page) => texts.get(page) === DAMAGED_PAGE)) throw damaged("its pages cannot be read");
    if (shown.every((page) => !texts.get(page))) {
      throw fault ?? scanned(notation ?? (total > MAX_PAGES ? `1-${MAX_PAGES}` : undefined), total);
    }
    const rest = asked[MAX_PAGES];
    return [
      ...rest ? [`[One call reads ${MAX_PAGES} pages. Use pages to go on from page ${rest}.]`] : [],
      ...fault ? [`[Some text may be missing: ${fault.message}]`] : [],
      ...shown.map((page) =>
        `--- Page ${page} of ${total} ---\n${texts.get(page) || "[No text: blank, or a scanned image.]"}`
      ),
    ].join("\n\n");
  },

  async passagesOf(file, context) {
    const pages = await Engine.withDocument(
      file.slice(0, file.size),
      context,
      (engine, document) =>
        readPages(engine, document, selectPages("1-", pageCount(engine, document)), context),
    );
    const passages = render([...pages.values()], context.redactor)
      .flatMap(({ passages }, i) => passages.map(({ text }) => ({ place: `page ${i + 1}`, text })));
    if (passages.length === 0) throw scanned(undefined, pages.size);
    return passages;
  },
};

function pageCount({ api }: Engine, document: number): number {
  const total = api.FPDF_GetPageCount(document);
  if (total < 1) throw damaged("it has no pages");
  return total;
}

function scanned(part: string | undefined, total: number): Failure {
  const where = part === undefined ? counted(total, "page") : `pages ${part} of ${total}`;
  return new Failure(
    "input",
    `it has no text (${where}): it is scanned, or blank. Reading a scan takes OCR.`,
  );
}

function withNeighbours(pages: readonly number[], total: number): number[] {
  const near = pages.flatMap((page) =>
    Array.from({ length: 2 * KEY_PAGES + 1 }, (_, i) => page - KEY_PAGES + i)
  );
  return [...new Set(near)].filter((page) => page >= 1 && page <= total);
}

function readPages(
  engine: Engine,
  document: number,
  numbers: readonly number[],
  context: JobContext,
): Map<number, Section> {
  const { api } = engine;
  const formInfo = api.PDFiumExt_OpenFormFillInfo();
  const form = api.PDFiumExt_InitFormFillEnvironment(document, formInfo);
  const budget = new TextBudget();
  const latestTable = new LatestTable();

  function readPage(number: number): Section {
    context.checkpoint();
    const page = api.FPDF_LoadPage(document, number - 1);
    if (!page) return { remark: DAMAGED_PAGE, blocks: [] };
    const textPage = api.FPDFText_LoadPage(page);
    const { words, unmapped } = wordsOn(engine, textPage);
    const blocks = blocksOf(words, latestTable);
    // A quote could show a secret without the words around it, by which redaction knows it.
    const quotable = api.FPDFPage_GetAnnotCount(page) > 0 &&
      !hasPlaceholder(render([{ blocks }], context.redactor)[0]?.markdown ?? "");
    const notes = annotationsOn(
      engine,
      { document, form, page, textPage: quotable ? textPage : 0 },
      context.checkpoint,
    );
    api.FPDFText_ClosePage(textPage);
    api.FPDF_ClosePage(page);
    for (const { text } of words) budget.spend(text);
    return {
      remark: unmapped > MAX_UNMAPPED ? UNMAPPED_PAGE : undefined,
      blocks: [...blocks, ...notes.flatMap((note) => paragraphOf([textRun(budget.spend(note))]))],
    };
  }

  const pages = new Map(numbers.map((number) => [number, readPage(number)]));
  api.PDFiumExt_ExitFormFillEnvironment(form);
  api.PDFiumExt_CloseFormFillInfo(formInfo);
  return pages;
}
