/** A workbook of any format, as sheets that yield their cells row by row. */
import type { RegularFile } from "../../files/read/regular_file.ts";
import type { JobContext } from "../../workers/job.ts";
import { encrypted } from "../document.ts";
import { isCompoundFile, isEncryptedPackage, OfficePackage } from "../office_package.ts";
import { CONTENT, requireNoPassword } from "../open_document/package.ts";
import { odsSheets } from "./ods.ts";
import type { Sheet } from "./sheet.ts";
import { xlsxSheets } from "./xlsx.ts";

export type { Cell, CellValue, Row, Sheet } from "./sheet.ts";

/** `file` and `open` must stay open while the sheets are read. Nothing that they yield is redacted. */
export async function sheetsOf(
  file: RegularFile,
  open: DisposableStack,
  context: JobContext,
): Promise<Sheet[]> {
  // The content decides, since programs that export a workbook often give it the wrong extension.
  const compound = isCompoundFile(file);
  if (compound && isEncryptedPackage(file)) throw encrypted();
  if (compound || /\.xls$/i.test(file.path) && file.slice(0, 2).toHex() !== "504b") {
    return (await import("./xls.ts")).xlsSheets(file, context);
  }
  const parts = open.use(await OfficePackage.open(file, context));
  await requireNoPassword(parts);
  return parts.has(CONTENT) ? await odsSheets(parts, context) : await xlsxSheets(parts, context);
}
