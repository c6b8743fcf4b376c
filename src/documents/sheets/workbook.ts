/** A workbook of any format, as sheets that yield their cells row by row. */
import type { RegularFile } from "../../files/read/regular_file.ts";
import type { JobContext } from "../../workers/job.ts";
import { OfficePackage } from "../office_package.ts";
import type { Sheet } from "./sheet.ts";
import { xlsxSheets } from "./xlsx.ts";

export type { Cell, CellValue, Row, Sheet } from "./sheet.ts";

/** `file` must stay open while the sheets are read. Nothing that they yield is redacted. */
export async function sheetsOf(file: RegularFile, context: JobContext): Promise<Sheet[]> {
  return await xlsxSheets(await OfficePackage.open(file, context), context);
}
