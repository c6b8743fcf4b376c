/** Pictures in cells and linked data, such as a stock. For older readers, their cells say "#VALUE!". */
import type { OfficePackage, Relationship } from "../office_package.ts";
import { type CellValue, textual } from "./sheet.ts";

/** The errors that are newer than the file format, by their `errorType`. */
const NEWER_ERRORS = new Map([["8", "#SPILL!"], ["12", "#FIELD!"], ["13", "#CALC!"]]);

/** In the order in which a cell's `vm` attribute counts them. */
export async function richValuesOf(
  file: OfficePackage,
  related: readonly Relationship[],
): Promise<(CellValue | undefined)[]> {
  const [metadata] = await file.related(related, "sheetMetadata", "metadata");
  const records = metadata?.child("valueMetadata")?.find("rc") ?? [];
  if (records.length === 0) return [];
  const indexes = metadata?.find("rvb").map(({ attributes }) => Number(attributes.i)) ?? [];
  const values = [...await file.related(related, "rdRichValue", "rv")];
  const structures = [...await file.related(related, "rdRichValueStructure", "s")];
  return records.map(({ attributes: { v } }) => {
    const value = values[indexes[Number(v)] ?? Number(v)];
    const structure = structures[Number(value?.attributes.s)];
    const field = (name: string) =>
      value?.find("v")[structure?.children.findIndex(({ attributes }) => attributes.n === name) ?? -1]?.text;
    if (/image/i.test(structure?.attributes.t ?? "")) {
      return textual("picture", field("Text") ? `[Picture: ${field("Text")}]` : "[Picture]");
    }
    const error = NEWER_ERRORS.get(field("errorType") ?? "");
    const shown = field("_DisplayString");
    return error ? textual("error", error) : shown ? textual("text", shown) : undefined;
  });
}
