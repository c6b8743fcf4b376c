import { Failure } from "../../../platform/failure.ts";
import type { CheckedPath } from "../../../policy/paths.ts";
import type { JobContext } from "../../job.ts";

export interface DocumentRequest {
  readonly path: CheckedPath;
  /** For a PDF: "3", "2-5", "7-" or "1,4-6". */
  readonly pages?: string;
  /** For a spreadsheet: a sheet's name, or its position from 1. */
  readonly sheet?: string;
  /** For a spreadsheet: "B2:D20", "A:C" or "5:9". */
  readonly range?: string;
}

/** A document's text, already redacted. */
export function read({ path }: DocumentRequest, _context: JobContext): Promise<string> {
  throw new Failure("input", `cannot read ${path}: this build has no reader for it.`);
}
