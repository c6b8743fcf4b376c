import { formatOf } from "../../base/text.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import type { JobContext } from "../../workers/job.ts";
import { asText, MAX_WHOLE_TEXT_BYTES } from "../read/decoding.ts";
import { RegularFile } from "../read/regular_file.ts";
import { unifiedDiff } from "./unified_diff.ts";

export function compare({ from, to }: { from: CheckedPath; to: CheckedPath }, context: JobContext): string {
  using before = new RegularFile(from);
  using after = new RegularFile(to);
  if (before.size === after.size && before.sha256(context) === after.sha256(context)) return "(identical)";
  const [old, fresh] = [before, after].map((file) => {
    const bytes = file.whole(MAX_WHOLE_TEXT_BYTES, "that can be compared line by line");
    return asText(bytes, formatOf(bytes));
  });
  if (old === undefined || fresh === undefined) {
    return `The files differ. ${
      old === undefined ? from : to
    } is binary or not UTF-8, so there are no lines to show.`;
  }
  const patch = unifiedDiff(context.redactor.redact(old), context.redactor.redact(fresh));
  return patch === ""
    ? "The text is the same, but the encoding or byte order mark differs."
    : `--- ${from}\n+++ ${to}\n${patch}`;
}
