import * as z from "zod";
import { parseMoment } from "../../base/moments.ts";
import { timelineOf } from "../../changes/timeline.ts";
import { planUndo, undoes } from "../../changes/undo.ts";
import { reads } from "../../gate/path_effects.ts";
import { defineTool, type Group } from "../../gate/tool.ts";
import { changeInFull, changeList } from "./wording.ts";

const momentOf = (typed: string | undefined) => typed === undefined ? undefined : parseMoment(typed);

const list = defineTool({
  name: "history_list",
  description: "List changes to files, newest first.",
  manual:
    "`path` keeps the changes at or under a path. `since` is a span such as `10m`, `2h` or `3d`, or a date. " +
    "`before` is a change id to continue after. A change that names a path which the policy now hides is left out. A command that ran without a checkpoint, or changed only what history leaves out, is listed with no id.",
  impact: "read",
  input: {
    path: z.string().optional(),
    since: z.string().optional(),
    limit: z.int().min(1).max(1000).default(20),
    before: z.string().optional(),
  },
  effects: ({ path }) => path === undefined ? undefined : reads(path),
  run(path, { since, limit, before }, call) {
    const [timeline, query] = [timelineOf(call), { path, since: momentOf(since), limit, before }];
    const changes = timeline.list({ ...query, limit: limit + 1 });
    if (changes.length > limit) {
      call.note(`There are older changes: call again with before="${changes[limit - 1]?.id}".`);
    }
    const oldest = changes.length > limit ? changes[limit - 1] : undefined;
    return changeList(changes.slice(0, limit), timeline.unrecordedOnPage(query, oldest));
  },
});

const diff = defineTool({
  name: "history_diff",
  description: "A change's diffs. No id: the latest.",
  manual:
    "Text that was written or edited has the diff that was approved. Other actions are listed with their sizes.",
  impact: "read",
  input: { id: z.string().optional() },
  run: (_, { id }, call) => changeInFull(timelineOf(call).show(id)),
});

const undo = defineTool({
  name: "history_undo",
  description:
    "Undo a change by id, all since a time (10m), or else the latest. paths: only these. To redo, undo the undo by its id.",
  manual:
    "With neither `id` nor `since`, it takes the latest change that is not yet undone. Later edits to other lines of a text file are kept. On a conflict, each file is named and nothing is undone. " +
    "`since` may also be a change's id, to undo that change and all after it. What cannot be undone is listed, and stays. " +
    "Called again and again with no id, it steps back through history. See [History and undo](../history.md).",
  impact: "change",
  core: true,
  unlimited: true,
  input: {
    id: z.string().optional(),
    since: z.string().optional(),
    paths: z.array(z.string()).min(1).optional(),
  },
  effects: ({ id, since, paths }) =>
    undoes({ id, since: since?.startsWith("chg_") ? since : momentOf(since), paths }),
  plan: (undoing, _, call) => planUndo(call, undoing),
});

export const group: Group = {
  summary: "What file tools and commands change is recorded with what it replaced, and can be undone.",
  tools: [list, diff, undo],
};
