import { getDocumentProxy } from "unpdf";
import { Failure } from "../../base/failure.ts";
import { counted } from "../../base/wording.ts";
import type { RegularFile } from "../../files/read/regular_file.ts";
import type { JobContext } from "../../workers/job.ts";
import { damaged, encrypted, redactTogether, type Selection, TextBudget } from "../document.ts";
import { checkStreams } from "./streams.ts";
import { selectPages } from "../selections.ts";

const MAX_PAGES = 200;
/** A private key is never longer than this many pages, so redaction reads this far around each page. */
const KEY_PAGES = 2;

const DAMAGED_PAGE = "[This page is damaged.]";

type Pdf = Awaited<ReturnType<typeof getDocumentProxy>>;

export async function textOf(file: RegularFile, { pages }: Selection, context: JobContext): Promise<string> {
  const bytes = file.slice(0, file.size);
  const brokenStreams = checkStreams(bytes, context);
  const missingMaps = new Set<string>();
  const pdf = await open(bytes, missingMaps);
  try {
    const asked = selectPages(pages ?? "1-", pdf.numPages);
    const shown = asked.slice(0, MAX_PAGES);
    const texts = await redactedPages(pdf, shown, context);
    const faults = [
      ...brokenStreams > 0 ? [damaged(`${counted(brokenStreams, "part")} cannot be unpacked`)] : [],
      ...missingMaps.size > 0 ? [unmappedFonts(missingMaps)] : [],
    ];
    if (shown.every((page) => texts.get(page) === DAMAGED_PAGE)) throw damaged("its pages cannot be read");
    if (shown.every((page) => !texts.get(page))) throw faults[0] ?? scanned(pages, pdf.numPages);
    const rest = asked[MAX_PAGES];
    return [
      ...rest ? [`[One call reads ${MAX_PAGES} pages. Use pages to go on from page ${rest}.]`] : [],
      ...faults.map((fault) => `[Some text may be missing: ${fault.message}]`),
      ...shown.map((page) =>
        `--- Page ${page} of ${pdf.numPages} ---\n${
          texts.get(page) || "[No text: blank, or a scanned image.]"
        }`
      ),
    ].join("\n\n");
  } finally {
    await pdf.loadingTask.destroy();
  }
}

function scanned(pages: string | undefined, total: number): Failure {
  const part = pages ?? (total > MAX_PAGES ? `1-${MAX_PAGES}` : undefined);
  const where = part === undefined ? counted(total, "page") : `pages ${part} of ${total}`;
  return new Failure(
    "input",
    `it has no text (${where}): it is scanned, or blank. Reading a scan takes OCR.`,
  );
}

function unmappedFonts(maps: ReadonlySet<string>): Failure {
  return new Failure(
    "input",
    `its fonts need character maps that it does not hold (${[...maps].join(", ")}).`,
  );
}

async function open(bytes: Uint8Array, missingMaps: Set<string>): Promise<Pdf> {
  /** PDF.js asks for its data files through this, and drops a font's text quietly when one is missing. */
  class NoDataFiles {
    fetch({ kind, filename }: { kind: string; filename: string }): Promise<never> {
      if (kind === "cMapUrl") missingMaps.add(filename.replace(/\.bcmap$/, ""));
      return Promise.reject(new Error(`${filename} is not bundled.`));
    }
  }
  try {
    // Its warnings would go to standard output, which carries the protocol.
    return await getDocumentProxy(bytes, { verbosity: 0, BinaryDataFactory: NoDataFiles });
  } catch (error) {
    throw error instanceof Error && error.name === "PasswordException" ? encrypted() : error;
  }
}

async function redactedPages(
  pdf: Pdf,
  shown: readonly number[],
  context: JobContext,
): Promise<Map<number, string | undefined>> {
  const budget = new TextBudget();
  const numbers: number[] = [];
  const texts: string[] = [];
  for (const page of shown) {
    const last = Math.min(pdf.numPages, page + KEY_PAGES);
    for (let near = Math.max(page - KEY_PAGES, (numbers.at(-1) ?? 0) + 1); near <= last; near++) {
      context.checkpoint();
      numbers.push(near);
      texts.push(budget.spend(await pageText(pdf, near).catch(() => DAMAGED_PAGE)));
    }
  }
  const redacted = redactTogether(texts, context.redactor);
  return new Map(numbers.map((page, i) => [page, redacted[i]]));
}

async function pageText(pdf: Pdf, number: number): Promise<string> {
  const page = await pdf.getPage(number);
  const { items } = await page.getTextContent();
  const text = items.map((item) => "str" in item ? item.str + (item.hasEOL ? "\n" : "") : "").join("");
  // What was typed into a form is not part of the page's text.
  const fields = (await page.getAnnotations())
    .filter(({ fieldName, fieldValue }) => fieldName && fieldValue?.length > 0)
    .map(({ fieldName, fieldValue }) => `[Field ${fieldName}: ${fieldValue}]`);
  page.cleanup();
  return [text, ...new Set(fields)].join("\n").trim();
}
