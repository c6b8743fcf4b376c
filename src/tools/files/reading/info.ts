import * as z from "zod";
import { reads } from "../../../gate/path_effects.ts";
import { defineTool } from "../../../gate/tool.ts";

export const fsInfo = defineTool({
  name: "fs_info",
  description: "A path's type, size, mode, times and SHA-256.",
  manual: "Files above 100 MB are not hashed. The hash is what `expected_sha256` takes.",
  impact: "read",
  input: { path: z.string() },
  effects: ({ path }) => reads(path),
  async run(path, _, call) {
    const facts = Object.entries(await call.job("read.info", { path })).filter(([, value]) =>
      value !== undefined
    );
    return facts.map(([key, value]) => `${key}: ${value}`).join("\n");
  },
});
