import * as z from "zod";
import { counted } from "../../../base/wording.ts";
import { planFileChange } from "../../../changes/file_change.ts";
import { edits } from "../../../gate/path_effects.ts";
import { defineTool } from "../../../gate/tool.ts";
import { shortDiff } from "./batch_report.ts";
import { expectedSha256 } from "./fields.ts";
import { revised } from "./revisions.ts";

const MAX_CELLS = 50_000;

/** Models send numbers and booleans as such, whatever the schema says. */
const typed = z.preprocess(
  (value) => /^(number|boolean)$/.test(typeof value) ? String(value) : value,
  z.string(),
);

export const fsEditCells = defineTool({
  name: "fs_edit_cells",
  description:
    'Set cells of an .xlsx as if typed: 12.5, 2026-03-04, =SUM(B2:B9), \'text; "" clears. A new sheet name adds a sheet.',
  manual:
    "The rest of the workbook is untouched. Formulas are not calculated, and the saved results that the edit " +
    "outdates are removed. See [Changing and querying documents](../changing-documents.md#set-cells).",
  impact: "change",
  unaudited: ["value"],
  input: {
    path: z.string(),
    sheet: z.string().optional(),
    cells: z.array(z.object({ cell: z.string(), value: typed })).max(MAX_CELLS),
    expected_sha256: expectedSha256,
  },
  effects: ({ path }) => edits(path),
  async plan(path, { sheet, cells, expected_sha256: expectedSha256 }, call) {
    const { bytes, replaces, patch, count, notes = [] } = await revised(call, "revise.cells", {
      path,
      sheet,
      cells,
      expectedSha256,
    });
    return planFileChange(call, {
      title: `Edit ${counted(count, "cell")} of ${path}`,
      steps: [{ op: "write", path, bytes, replaces, spliced: true }],
      diffs: [{ path, patch }],
      // A short prompt shows only the changed lines of a diff, so its heading is repeated here.
      details: [patch.slice(0, patch.indexOf("\n")).replace(/^@@ (.*) @@$/, "On $1"), ...notes],
      report: () => [`Edited ${path} (${counted(count, "cell")})`, shortDiff(patch), ...notes].join("\n"),
    });
  },
});
