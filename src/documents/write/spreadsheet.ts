/** A workbook from CSV, or from Markdown tables. It holds values only, so data can never become a formula. */
import { Failure } from "../../base/failure.ts";
import { CsvParser, delimiterOf } from "../csv.ts";
import { addressOf, MAX_COLUMNS, MAX_ROWS } from "../edit/sheets/area.ts";
import { NEW_STYLES, SHEET_NAMESPACE, Styles } from "../edit/sheets/styles.ts";
import { cellXml, type TypedValue, typedValue } from "../edit/sheets/typed_value.ts";
import { CONTENT_TYPE, isSheetName } from "../edit/sheets/workbook.ts";
import { DECLARATION, element } from "../edit/xml_source.ts";
import { ZipBuilder } from "../edit/zip_builder.ts";
import { allBlocks, parseMarkdown, plainText } from "./markdown.ts";

const RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const PACKAGE = "http://schemas.openxmlformats.org/package/2006";
const [BOLD, WRAPPED] = [1, 2];
const MAX_WIDTH = 60;
const TABLE_RULE = /^(?=.*\|)[ |:]*-[- |:]*$/m;

interface Grid {
  readonly name: string;
  readonly rows: readonly (readonly string[])[];
  readonly decimalComma?: boolean;
}

/** Each table is a sheet, named after the heading above it. All other text goes on a last sheet. */
function markdownGrids(markdown: string): Grid[] {
  // The stars in "2*3*4" are data, and no emphasis.
  const blocks = allBlocks(parseMarkdown(markdown.replace(/(?<=[\p{L}\p{N})])\*(?=[\p{L}\p{N}(])/gu, "\\*")));
  const grids: Grid[] = [];
  const notes: string[][] = [];
  let name = "";
  for (const [i, block] of blocks.entries()) {
    if (block.kind === "heading") name = plainText(block.spans);
    if (block.kind === "table") {
      grids.push({ name, rows: block.rows.map((row) => row.map(plainText)) });
      name = "";
    } else if (block.kind === "code") notes.push([block.text]);
    else if ("spans" in block && (block.kind === "paragraph" || blocks[i + 1]?.kind !== "table")) {
      notes.push([plainText(block.spans)]);
    }
  }
  return grids.length > 0 && notes.length > 0 ? [...grids, { name: "Notes", rows: notes }] : grids;
}

function csvGrid(csv: string): Grid {
  const delimiter = delimiterOf(csv);
  try {
    const rows: string[][] = [];
    new CsvParser(delimiter).parse(csv, true, (fields) => rows.push([...fields]) > 0);
    const hasDecimalComma = (field: string) => /^[-€ ]*[\d.]*\d,\d+[ €%]*$/.test(field);
    const isDecisive = (field: string) =>
      hasDecimalComma(field) && (delimiter === ";" || !/,\d{3}\D*$/.test(field));
    return { name: "", rows, decimalComma: delimiter !== "," && rows.some((row) => row.some(isDecisive)) };
  } catch (error) {
    throw error instanceof Failure ? new Failure(error.kind, `In the CSV, ${error.message}`) : error;
  }
}

function valueOf(text: string, { decimalComma }: Grid): TypedValue {
  const typed = typedValue(decimalComma ? text.replace(/[.,]/g, (sign) => sign === "." ? "," : ".") : text);
  return typeof typed.value === "string" ? { value: text } : typed;
}

function sheetXml(grid: Grid, styles: Styles, checkpoint: () => void): string {
  const widths: number[] = [];
  const hasHeader = grid.rows.length > 1 &&
    !!grid.rows[0]?.some((text) => typeof valueOf(text, grid).value === "string");
  const rows = grid.rows.map((texts, i) => {
    checkpoint();
    if (i >= MAX_ROWS || texts.length > MAX_COLUMNS) {
      throw new Failure("limit", "That is more rows or columns than a sheet holds.");
    }
    const cells = texts.map((text, column) => {
      if (text === "") return "";
      const { value, pattern } = valueOf(text, grid);
      const plain = i === 0 && hasHeader ? BOLD : text.includes("\n") ? WRAPPED : 0;
      const looksTyped = typeof value === "string" && /^[-=+@]/.test(value);
      const style = pattern ? styles.withPattern(plain, pattern) : looksTyped ? styles.quoted(plain) : plain;
      // A line of text by itself may run over the empty cells beside it.
      if (texts.length > 1 || i === 0 || value !== text) {
        widths[column] = Math.max(widths[column] ?? 0, text.length);
      }
      return cellXml("", { address: addressOf({ row: i + 1, column: column + 1 }), style }, value);
    }).join("");
    return cells && element("row", { r: i + 1 }, cells);
  });
  const columns = widths.map((characters, i) =>
    element("col", {
      min: i + 1,
      max: i + 1,
      width: Math.min(MAX_WIDTH, Math.max(9, characters + 3)),
      customWidth: 1,
    })
  ).join("");
  const frozen =
    '<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>';
  const content = (hasHeader ? frozen : "") + (columns && element("cols", {}, columns)) +
    element("sheetData", {}, rows.join(""));
  return element("worksheet", { xmlns: SHEET_NAMESPACE }, content);
}

function sheetNames(grids: readonly Grid[]): string[] {
  const taken = new Set<string>();
  return grids.map((grid, i) => {
    const cleaned = grid.name.replace(/[\\/?*[\]:\s]+/g, " ").slice(0, 31).toWellFormed().trim();
    let name = isSheetName(cleaned) ? cleaned : `Sheet${i + 1}`;
    for (let number = 2, stem = name.slice(0, 26); taken.has(name.toLowerCase()); number++) {
      name = `${stem} ${number}`;
    }
    taken.add(name.toLowerCase());
    return name;
  });
}

export async function workbookFile(content: string, checkpoint: () => void): Promise<Uint8Array> {
  const text = content.replace(/\r\n?/g, "\n");
  const tables = TABLE_RULE.test(text) ? markdownGrids(text) : [];
  const grids = tables.length > 0 ? tables : [csvGrid(text)];
  const styles = new Styles(NEW_STYLES);
  const parts = [
    ...grids.map((grid, i) => ({
      name: `worksheets/sheet${i + 1}.xml`,
      type: "worksheet",
      xml: DECLARATION + sheetXml(grid, styles, checkpoint),
    })),
    { name: "styles.xml", type: "styles", xml: styles.changedXml() ?? NEW_STYLES },
  ];
  const relationships = (targets: readonly { name: string; type: string }[]) => {
    const entries = targets.map(({ name, type }, i) =>
      element("Relationship", { Id: `rId${i + 1}`, Type: `${RELATIONSHIPS}/${type}`, Target: name })
    );
    return DECLARATION + element("Relationships", { xmlns: `${PACKAGE}/relationships` }, entries.join(""));
  };
  const types = [
    element("Default", {
      Extension: "rels",
      ContentType: "application/vnd.openxmlformats-package.relationships+xml",
    }),
    element("Default", { Extension: "xml", ContentType: "application/xml" }),
    ...[{ name: "workbook.xml", type: "sheet.main" }, ...parts].map(({ name, type }) =>
      element("Override", { PartName: `/xl/${name}`, ContentType: `${CONTENT_TYPE}.${type}+xml` })
    ),
  ];
  const sheets = sheetNames(grids).map((name, i) =>
    element("sheet", { name, sheetId: i + 1, "r:id": `rId${i + 1}` })
  );
  const workbook = `<bookViews><workbookView/></bookViews>${element("sheets", {}, sheets.join(""))}`;

  const zip = new ZipBuilder();
  await zip.add(
    "[Content_Types].xml",
    DECLARATION + element("Types", { xmlns: `${PACKAGE}/content-types` }, types.join("")),
  );
  await zip.add("_rels/.rels", relationships([{ name: "xl/workbook.xml", type: "officeDocument" }]));
  await zip.add(
    "xl/workbook.xml",
    DECLARATION + element("workbook", { xmlns: SHEET_NAMESPACE, "xmlns:r": RELATIONSHIPS }, workbook),
  );
  await zip.add("xl/_rels/workbook.xml.rels", relationships(parts));
  for (const { name, xml } of parts) await zip.add(`xl/${name}`, xml);
  return zip.close();
}
