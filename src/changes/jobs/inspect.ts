/** Turns a tool's steps into checked actions before approval. It changes nothing. */
import { dirname, join } from "node:path";
import { asFailure, Failure, type FailureKind } from "../../base/failure.ts";
import { repositoryRoot } from "../../git/root.ts";
import type { JobContext } from "../../workers/job.ts";
import { type FileAction, pathsIn, type Source } from "../file_action.ts";
import type { Digest, FileStep } from "../file_step.ts";
import { changedMeanwhile } from "./disk.ts";
import { DryRun, EMPTY_FOLDER } from "./dry_run.ts";
import { kindOf } from "./planned_tree.ts";

export interface Inspection {
  readonly steps: readonly {
    /** Missing parent folders, then the step's own action. Empty if there is nothing to do. */
    readonly actions: readonly FileAction[];
    readonly failure?: { readonly kind: FailureKind; readonly message: string };
  }[];
  /** For each path, the folder that a session grant would cover. */
  readonly scopes: readonly { readonly folder: string; readonly target: string }[];
  readonly runsLater: string | undefined;
  readonly unkeepable: string | undefined;
  readonly unremovable: string | undefined;
  readonly notes: readonly string[];
}

export function inspectSteps(
  { steps, staging, independent }: {
    steps: readonly FileStep<Digest>[];
    staging: string;
    independent: boolean;
  },
  context: JobContext,
): Inspection {
  const dryRun = new DryRun(context, false);
  const inspected = steps.map((step) => {
    context.checkpoint();
    try {
      const action = toAction(step, staging, dryRun);
      if (action === undefined) return { actions: [] };
      const parents = action.op === "delete" ? [] : missingFolders(action.path, dryRun, context);
      const actions = [...parents, action].map((each) => dryRun.check(each));
      for (const each of actions) dryRun.simulate(each);
      return { actions };
    } catch (error) {
      const { kind, message } = asFailure(error);
      if (!independent || ["cancelled", "limit", "conflict"].includes(kind)) throw error;
      return { actions: [], failure: { kind, message } };
    }
  });
  return summarise(inspected, dryRun, context);
}

export function summarise(steps: Inspection["steps"], dryRun: DryRun, context: JobContext): Inspection {
  const roots = new Map<string, string | undefined>();
  const scopeOf = (folder: string) => repositoryRoot(folder, context.paths, roots) ?? folder;
  const scopes = steps.flatMap(({ actions }) => actions.slice(-1).flatMap(pathsIn))
    .map((target) => ({ target, folder: scopeOf(dirname(target)) }));
  const { runsLater, unkeepable, unremovable, notes } = dryRun;
  return { steps, scopes, runsLater, unkeepable, unremovable, notes: [...notes] };
}

/** Outermost first. */
function missingFolders(path: string, dryRun: DryRun, context: JobContext): FileAction[] {
  const missing: FileAction[] = [];
  for (let folder = dirname(path); true; folder = dirname(folder)) {
    if (context.paths.rootOf(folder) === undefined) {
      if (dryRun.tree.find(path)) return [];
      throw new Failure(
        "input",
        `cannot write ${path}: the allowed folder that would hold it does not exist.`,
      );
    }
    const entry = dryRun.tree.find(folder);
    if (entry && kindOf(entry) === "folder") return missing.reverse();
    if (entry) throw new Failure("input", `cannot write ${path}: ${folder} is not a folder.`);
    missing.push({ op: "mkdir", path: folder, implied: true, ...EMPTY_FOLDER });
  }
}

function toAction(step: FileStep<Digest>, staging: string, { tree }: DryRun): FileAction | undefined {
  const { path } = step;
  const entry = tree.find(path);
  const file = { path, kind: "file", files: 1, bytes: "bytes" in step ? step.bytes.length : 0 } as const;
  const given: Source = { type: "given" };
  const rewrite = { ...file, op: "rewrite", offset: 0, replaced: 0, keep: true } as const;
  switch (step.op) {
    case "write": {
      const after = `sha256:${step.bytes.sha256}`;
      if (tree.isChanged(path) && (entry || step.replaces !== null)) {
        throw new Failure("input", `${path} is changed by an earlier entry of the same call. Name it once.`);
      }
      if (step.replaces === null ? entry && kindOf(entry) === "file" : !entry) throw changedMeanwhile(path);
      if (!entry) return { ...file, op: "create", source: given, after };
      return { ...rewrite, source: given, before: `sha256:${step.replaces}`, after, spliced: step.spliced };
    }
    case "append":
      if (entry) return { ...rewrite, source: given, offset: "end" };
      return { ...file, op: "create", source: given, after: `sha256:${step.bytes.sha256}` };
    case "place": {
      const source: Source = { type: "staged", path: join(staging, step.staged), bulk: step.bulk };
      return entry ? { ...rewrite, source } : { ...file, op: "create", source };
    }
    case "mkdir":
      if (entry && kindOf(entry) === "folder") return undefined;
      return { op: "mkdir", path, implied: false, ...EMPTY_FOLDER };
    case "copy":
      return { ...file, op: "create", source: { type: "copy", path: step.from } };
    case "move":
      return { ...file, op: "move", from: step.from };
    case "delete":
      if (entry && (kindOf(entry) === "folder") !== step.folder) {
        const advice = step.folder
          ? "is not a folder. Use fs_delete."
          : "is a folder. Use fs_delete_directory.";
        throw new Failure("input", `${path} ${advice}`);
      }
      return { ...file, op: "delete", keep: true };
  }
}
