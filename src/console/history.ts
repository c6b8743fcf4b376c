/** The timeline of all servers' changes, and undoing them. */
import * as z from "zod";
import { Tickets } from "../approval/tickets.ts";
import { entryAt } from "../base/presence.ts";
import { Failure } from "../base/failure.ts";
import { isImplied, pathsIn } from "../changes/file_action.ts";
import { PathSet } from "../changes/path_set.ts";
import { type ChangeSummary, Timeline } from "../changes/timeline.ts";
import { describeStaying, reviewChanges } from "../changes/undo.ts";
import { selectUndo } from "../changes/undo_selection.ts";
import { Gate } from "../gate/gate.ts";
import type { Runtime } from "../gate/runtime.ts";
import { isWithin } from "../platform/paths.ts";
import { servedFolders } from "../store/servers.ts";
import { CONSOLE, type ConsoleContext, type Endpoints } from "./context.ts";
import type { ChangeRow, Input, UndoStep, UndoTarget } from "./protocol.ts";
import { subjectOf } from "./wording.ts";

const MAX_CHANGES = 20_000;

function rowOf({ id, at, title, tool, state, project, files }: ChangeSummary): ChangeRow {
  const undoneFiles = files.filter(({ undone }) => undone).length;
  return { id, at, tool, state, undoneFiles, project, ...subjectOf(title, files.map(({ path }) => path)) };
}

/** The outermost folders that any server was allowed. An inner one would be protected from being undone away. */
function foldersWithHistory({ store, settings: { host } }: Runtime): string[] {
  const served = servedFolders(store).filter((folder) => entryAt(folder)?.isDirectory);
  return served.filter((folder) =>
    !served.some((outer) => outer !== folder && isWithin(folder, outer, host.os))
  );
}

/** An undo that fails gives its approval back. Left unspent, that would let the next one skip its preview. */
function dropApprovals({ store }: Runtime): void {
  const tickets = new Tickets(store);
  for (const { id, status } of tickets.unspent(CONSOLE)) if (status !== "pending") tickets.spend(id);
}

export function historyEndpoints(
  context: ConsoleContext,
): Endpoints<"changes" | "projects" | "change" | "review" | "undo"> {
  const { runtime } = context;
  const timeline = new Timeline(runtime, undefined);

  /** Runs `work` where history can be read and undone, also in a folder that only a command line allowed. */
  function reaching<T>({ id, since, paths }: UndoTarget, work: () => T | Promise<T>): Promise<T> {
    const folders = foldersWithHistory(runtime);
    const named = id ?? (typeof since === "string" ? since : undefined);
    // A store of format 1 has no record of its servers' folders.
    const change = named ? timeline.show(named) : paths && timeline.list({ limit: 1, path: paths[0] })[0];
    if (change && !new PathSet(folders).covers(change.project)) folders.push(change.project);
    return context.allowing(folders, async () => await work());
  }

  /** The tool refuses a path at which nothing happened, as one of a grant's folders may be. */
  function withoutIdle(target: UndoTarget): readonly string[] | undefined {
    if (target.paths === undefined || target.paths.length === 1) return target.paths;
    const { records } = selectUndo(timeline, target, runtime.paths);
    const touched = new PathSet(records.flatMap(({ action }) => isImplied(action) ? [] : pathsIn(action)));
    return records.length > 0 ? target.paths.filter((path) => touched.overlaps(path)) : target.paths;
  }

  async function undo({ answer, ...target }: Input<"undo">): Promise<UndoStep> {
    dropApprovals(runtime);
    const since = typeof target.since === "number" ? new Date(target.since).toISOString() : target.since;
    const { ask, isError, text } = await runtime.service(Gate).call(
      "history_undo",
      { id: target.id, since, paths: withoutIdle(target) },
      { principal: CONSOLE, channel: "console", canAsk: true, uncapped: true, answer },
    );
    if (answer?.decision === "deny") return { undone: false };
    if (ask) return { token: ask.token, preview: ask.request.preview };
    if (isError) throw new Failure("conflict", text.replace(/^Error: /, ""));
    return { undone: true };
  }

  const target = z.object({
    id: z.string().optional(),
    since: z.union([z.int().min(0).max(8e15), z.string()]).optional(),
    paths: z.array(z.string()).optional(),
  });
  return {
    changes: {
      input: z.object({
        limit: z.int().min(1),
        since: z.number().optional(),
        project: z.string().optional(),
        file: z.string().optional(),
      }),
      answer: ({ limit, since, project: path, file: search }) =>
        reaching({}, () => {
          const shown = since === undefined ? [] : timeline.list({ path, search, since, limit: MAX_CHANGES });
          const wanted = Math.max(0, Math.min(limit, MAX_CHANGES) - shown.length);
          const older = timeline.list({ path, search, before: shown.at(-1)?.id, limit: wanted + 1 });
          return { rows: [...shown, ...older.slice(0, wanted)].map(rowOf), more: older.length > wanted };
        }),
    },
    projects: {
      input: z.object({}),
      answer: () =>
        reaching({}, () => [...new Set(timeline.list({ limit: MAX_CHANGES }).map(({ project }) => project))]),
    },
    change: {
      input: z.object({ id: z.string() }),
      answer({ id }) {
        const { actions, diffs, interrupted, files } = timeline.show(id);
        const warnings = interrupted ? ["It stopped before its end. This is what it did until then."] : [];
        return { warnings, details: actions, diffs, files };
      },
    },
    review: {
      input: target,
      answer: (input) =>
        reaching(input, async () => {
          const { changeIds, actions, diffs, staying, conflicts } = await reviewChanges(runtime, input);
          const warnings = [...describeStaying(staying), ...conflicts];
          const files = diffs.map(({ path }) => ({ path, undone: false }));
          return { changes: changeIds.length, warnings, details: actions, diffs, files };
        }),
    },
    undo: {
      input: target.extend({
        answer: z.object({ token: z.string(), decision: z.enum(["once", "deny"]) }).optional(),
      }),
      answer: (input) => reaching(input, () => undo(input)),
    },
  };
}
