import * as z from "zod";
import { visibleLine } from "../../../base/wording.ts";
import { reads } from "../../../gate/path_effects.ts";
import { defineTool } from "../../../gate/tool.ts";
import { EXCLUDE_MANUAL, MAX_RESULTS, patterns, whole } from "./parameters.ts";

export const fsTree = defineTool({
  name: "fs_tree",
  description: "Show a folder as a tree. max_depth 0 is its own entries.",
  manual:
    "Each level is indented by two spaces. A tree with more than `max_entries` entries loses its deepest levels, and says so. Folders that git " +
    "ignores or `paths_skip` names are shown, but entered only with `include_ignored`. `/` marks a folder, " +
    `\`@\` a link and \`|\` a pipe, socket or device. ${EXCLUDE_MANUAL}`,
  core: true,
  impact: "read",
  input: {
    path: z.string(),
    max_depth: whole(0).default(3),
    exclude_patterns: patterns,
    max_entries: whole(1, MAX_RESULTS).default(1000),
    include_ignored: z.boolean().optional(),
  },
  effects: ({ path }) => reads(path),
  async run(root, { max_depth, exclude_patterns: exclude, max_entries: maxEntries, include_ignored }, call) {
    const options = { exclude, skip: !include_ignored, gitIgnore: !include_ignored };
    const { lines, notes } = await call.job("walk.tree", {
      root,
      options,
      levels: max_depth + 1,
      maxEntries,
    });
    for (const note of notes) call.note(note);
    return [visibleLine(root), ...lines].join("\n");
  },
});
