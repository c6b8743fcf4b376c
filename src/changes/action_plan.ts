/** Turns inspected actions into a Plan: the preview, the approval that it needs, and how to apply it. */
import { Approvals } from "../approval/approvals.ts";
import type { ApprovalNeed, FileDiff } from "../approval/request.ts";
import { asFailure, Failure } from "../base/failure.ts";
import { byteSize } from "../base/wording.ts";
import { type Call, NotApplied } from "../gate/call.ts";
import type { Plan } from "../gate/tool.ts";
import { isRepositoryRoot } from "../git/root.ts";
import { isWithin } from "../platform/paths.ts";
import { countByEffect, countByFolder, destroys, summariseActions } from "./action_summary.ts";
import { ChangeExecutor } from "./executor.ts";
import {
  bytesToKeep,
  describeAction,
  type FileAction,
  isImplied,
  isIrreversible,
  pathsIn,
} from "./file_action.ts";
import type { ChangeHeader } from "./history.ts";
import type { Inspection } from "./jobs/inspect.ts";
import type { OpenChange, PlannedAction } from "./open_change.ts";
import { commonFolder } from "./path_set.ts";

const MAX_GRANTED_FOLDERS = 3;
const MAX_LEADING_ACTIONS = 3;

interface PlanOptions {
  readonly title: string;
  readonly details?: readonly string[];
  readonly warnings?: readonly string[];
  readonly diffs?: readonly FileDiff[];
  readonly basis: string;
  readonly inspection: Inspection;
  /** The actions of each step. A step is applied completely or not at all. */
  readonly steps: readonly (readonly PlannedAction[])[];
  /** A failed step is reported and the others continue. By default it rolls them all back. */
  readonly independent?: boolean;
}

/** Why history cannot keep what these actions replace, or undefined if it can. */
function whyNotKept(
  call: Call,
  actions: readonly FileAction[],
  { unkeepable }: Inspection,
): string | undefined {
  if (unkeepable !== undefined) {
    return `${unkeepable} cannot be copied to history, which is on another volume`;
  }
  const needed = actions.reduce((sum, action) => sum + bytesToKeep(action), 0);
  const { max_bytes } = call.config.history;
  if (needed <= max_bytes) return undefined;
  return `it replaces ${byteSize(needed)}, and history keeps ${byteSize(max_bytes)} (history.max_bytes)`;
}

/** The gate plans again after a `conflict`. This wraps one that it should report instead. */
export function finalConflict({ message }: Failure): NotApplied {
  return new NotApplied("system", `Conflict: ${message}`);
}

/** Finds a touched start-up file, also one that is a link to a file of another name. */
function runsLaterByLink(call: Call, actions: readonly FileAction[]): string | undefined {
  const { os } = call.paths.rules;
  const touched = actions.filter((action) => !isImplied(action)).flatMap(pathsIn);
  const [named] = call.runsLater;
  return named ??
    call.server.settings.linkedStartUpFiles.find((target) =>
      touched.some((path) => isWithin(path, target, os) || isWithin(target, path, os))
    );
}

/** Outside repositories, many folders give way to the one that holds them, within each allowed folder. */
function withFewFolders(scopes: Inspection["scopes"], { paths }: Call): Inspection["scopes"] {
  const named = new Set(scopes.map(({ folder }) => folder));
  if (named.size === 1) return scopes;
  const loose = [...named].filter((folder) => !isRepositoryRoot(folder));
  const widened = new Map<string, string>();
  for (const [root, folders] of Map.groupBy(loose, (folder) => paths.rootOf(folder))) {
    if (root === undefined || folders.length <= MAX_GRANTED_FOLDERS) continue;
    const common = commonFolder(folders);
    for (const folder of folders) widened.set(folder, common);
  }
  return scopes.map(({ folder, target }) => ({ folder: widened.get(folder) ?? folder, target }));
}

const withoutBackup = (planned: PlannedAction): PlannedAction =>
  "keep" in planned.action && (bytesToKeep(planned.action) > 0 || planned.action.op === "delete")
    ? { ...planned, action: { ...planned.action, keep: false } }
    : planned;

export class ActionPlan implements Omit<Plan, "apply"> {
  readonly preview: Plan["preview"];
  readonly approval: ApprovalNeed | undefined;
  readonly #steps: PlanOptions["steps"];

  constructor(private readonly call: Call, private readonly options: PlanOptions) {
    const { title, details = [], diffs, inspection, steps } = options;
    const actions = steps.flat().map(({ action }) => action);
    const loss = whyNotKept(call, actions, inspection);
    if (loss !== undefined && inspection.unremovable) throw new Failure("system", inspection.unremovable);
    this.#steps = loss === undefined ? steps : steps.map((step) => step.map(withoutBackup));
    const runsLater = inspection.runsLater ?? runsLaterByLink(call, actions);
    const warnings = [
      loss !== undefined && `This cannot be undone: ${loss}.`,
      runsLater !== undefined &&
      `This changes ${runsLater}, which may run later by itself, as a hook or start-up file does.`,
    ].filter((warning) => warning !== false);
    const skipped = inspection.steps.flatMap(({ failure }) =>
      failure ? [`left out: ${failure.message}`] : []
    );
    // One file whose diff is shown needs no line of its own.
    const obvious = actions.length === 1 && actions[0]?.op !== "delete" &&
      diffs?.some(({ patch }) => patch !== "");
    // An approval form shows only the first lines, so a few destructive actions come first, then the folders.
    const destroying = obvious ? [] : actions.filter(destroys);
    const others = obvious ? [] : actions.filter((action) => !destroys(action));
    const folders = countByFolder(actions);
    const [first, rest] = folders.length > 0 && destroying.length > MAX_LEADING_ACTIONS
      ? [[], [...destroying, ...others]]
      : [destroying, others];
    const listed = [
      ...countByEffect(actions),
      ...first.map(describeAction),
      ...folders,
      ...details,
      ...inspection.notes,
      ...skipped,
      ...rest.map(describeAction),
    ];
    this.preview = { title, details: listed, warnings: [...options.warnings ?? [], ...warnings], diffs };
    this.approval = actions.length === 0 ? undefined : this.#approvalFor(actions, warnings.length === 0);
  }

  #approvalFor(actions: readonly FileAction[], routine: boolean): ApprovalNeed {
    const { inspection, basis } = this.options;
    const scopes = withFewFolders(inspection.scopes, this.call);
    const need = {
      resources: [...new Set(scopes.map(({ target }) => target))],
      basis: `${routine} ${basis}`,
    };
    const folders = [...new Set(scopes.map(({ folder }) => folder))];
    const session = routine
      ? { label: `all undoable file changes in ${folders.join(", ")}`, scopes }
      : undefined;
    return actions.some(({ op }) => op === "delete")
      ? { ...need, operation: "delete", undoable: routine, session }
      : { ...need, operation: "write", session };
  }

  /** Returns each step's failure, if any. Throws `NotApplied` if a failure left everything unchanged. */
  async apply(): Promise<{ failures: (Failure | undefined)[]; changeId?: string }> {
    const { call, options: { title } } = this;
    if (this.approval === undefined) return { failures: [] };
    const { principal, delegation } = call.caller;
    const executor = call.server.service(ChangeExecutor);
    const header: ChangeHeader = {
      id: delegation?.changeId ?? executor.history.unusedId(),
      principal,
      tool: call.tool,
      title: delegation ? `Delegated task in ${delegation.folder}` : call.server.recordRedactor.redact(title),
    };
    let change: OpenChange | undefined;
    try {
      const failures = await executor.run(call, header, (opened) => this.#applySteps(change = opened));
      return { failures, changeId: change?.done.length ? header.id : undefined };
    } catch (error) {
      const { kind, message } = asFailure(error);
      if (!change?.done.length) throw new NotApplied(kind, message);
      const made = summariseActions(change.done.map(({ action }) => action));
      throw new Failure(kind, `${message}\nThe change stopped part-way, after:\n${made.join("\n")}`);
    } finally {
      if (change?.done.length) this.#announce(change);
    }
  }

  /** The steps go together, so that their actions can be batched. Once one has failed, the rest go one by one. */
  async #applySteps(change: OpenChange): Promise<(Failure | undefined)[]> {
    const { independent } = this.options;
    const failures: (Failure | undefined)[] = [];
    for (let count = this.#steps.length; failures.length < this.#steps.length; count = 1) {
      const steps = this.#steps.slice(failures.length, failures.length + count);
      let first = change.done.length;
      try {
        await change.applyAll(steps.flat());
        for (const _ of steps) failures.push(undefined);
      } catch (error) {
        for (const { length } of steps.slice(0, -1)) {
          if (first + length > change.done.length) break;
          first += length;
          failures.push(undefined);
        }
        const failure = asFailure(error);
        // After our first action a conflict may be of our own making, so planning again would not help.
        const stale = failure.kind === "conflict" && change.done.length === 0;
        await change.rollBack(independent ? first : 0);
        if (stale || failure.kind === "cancelled") throw failure;
        if (!independent) throw failure.kind === "conflict" ? finalConflict(failure) : failure;
        failures.push(failure);
      }
    }
    return failures;
  }

  #announce({ done, header }: OpenChange): void {
    const { call } = this;
    const lost = done.some(({ action }) => isIrreversible(action));
    call.note(`change ${header.id}${lost ? ", which cannot be undone" : ""}`);
    call.server.service(Approvals).lapseCommandGrants(done.flatMap(({ action }) => pathsIn(action)));
  }
}
