import { Buffer } from "node:buffer";
import * as z from "zod";
import { asFailure, Failure } from "../../../base/failure.ts";
import { reads } from "../../../gate/path_effects.ts";
import { defineTool } from "../../../gate/tool.ts";
import { batchOf, requireBatchSize } from "../batch_limit.ts";
import { readText } from "./read_text.ts";

export const fsReadMulti = defineTool({
  name: "fs_read_multi",
  description: "Read several files or documents at once.",
  manual:
    "A file that fails does not stop the others. At most 10,000 files, or `security.rate_limit_files_per_operation` if that is set, and `security.max_read_multi_bytes` in all.",
  impact: "read",
  input: {
    paths: batchOf(z.string()),
    encoding: z.string().optional(),
    max_size_mb: z.number().min(0).optional(),
  },
  effects: ({ paths }) => paths.map((path) => reads(path).orFailure()),
  async run(checked, { paths, encoding, max_size_mb: maxSizeMb }, call) {
    requireBatchSize(call, paths.length);
    let budget = call.config.security.max_read_multi_bytes;
    let failures = 0;
    const sections: string[] = [];
    for (const [i, path] of checked.entries()) {
      call.signal.throwIfAborted();
      try {
        if (path instanceof Failure) throw path;
        if (budget <= 0) {
          throw new Failure("limit", "not read: the files before it used up security.max_read_multi_bytes.");
        }
        const { text, note } = await readText(call, { path, encoding, maxSizeMb, budget });
        budget -= Buffer.byteLength(text);
        sections.push(`--- ${paths[i]} ---\n${text}${note ? `\n[${note}]` : ""}`);
        call.outcomes.set(path);
      } catch (error) {
        failures++;
        call.outcomes.set(paths[i] ?? "", asFailure(error));
        sections.push(`--- ${paths[i]} ---\nError: ${asFailure(error).message}`);
      }
    }
    return { text: sections.join("\n\n"), failed: failures === paths.length };
  },
});
