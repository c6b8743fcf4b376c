import { defineTool } from "../../../gate/tool.ts";
import { isWithin } from "../../../platform/paths.ts";

export const fsListAllowed = defineTool({
  name: "fs_list_allowed",
  description: "The folders that this server may see. Start here.",
  impact: "read",
  core: true,
  input: {},
  async run(_, __, call) {
    const { roots, readonly, os } = call.paths.rules;
    if (roots.length === 0) return "No folder is allowed yet. Ask the person to run `personal-mcp init`.";
    const missing = await call.job("read.missingRoots", undefined);
    const lines = roots.map((root) => {
      const frozen = call.server.settings.readOnly || readonly.some((folder) => isWithin(root, folder, os));
      return `${root}${missing.includes(root) ? " (does not exist)" : frozen ? " (read-only)" : ""}`;
    });
    return `Allowed folders:\n${lines.join("\n")}`;
  },
});
