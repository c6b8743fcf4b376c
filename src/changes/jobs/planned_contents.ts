/** Follows each file's content through the actions of an undo, to give one diff for each file. */
import { Buffer } from "node:buffer";
import { unifiedDiff } from "../../files/edit/unified_diff.ts";
import { isWithin } from "../../platform/paths.ts";
import type { JobContext } from "../../workers/job.ts";
import type { EntryState, FileAction } from "../file_action.ts";
import type { PlannedTree } from "./planned_tree.ts";
import { textsOf } from "./texts.ts";
import { bytesAt, restoredFrom } from "./versions.ts";

/** Reads a version of a file when it is needed. Undefined if it is larger than `limit`, or is not a file. */
type Content = (limit?: number) => Uint8Array | undefined;

const NOTHING: Content = () => new Uint8Array();

export interface FollowedFile {
  /** Where it is now, or where history has it. */
  readonly origin: string;
  readonly now: Content;
  planned: Content;
  actions: number;
  closed?: boolean;
}

export class PlannedContents {
  /** By the path that each will have. */
  readonly files = new Map<string, FollowedFile>();

  /** `hidden` are the states of hidden files, whose content must not show up under another name either. */
  constructor(
    private readonly tree: PlannedTree,
    private readonly hidden: ReadonlySet<EntryState>,
    private readonly context: JobContext,
  ) {}

  /** The content at `path` after the actions so far. */
  at(path: string): Content {
    return this.#file(path).planned;
  }

  /** Call it before the action is applied to the tree. `bytes` are those of a merge. */
  follow(action: FileAction, bytes?: Uint8Array): void {
    const { path } = action;
    if (action.op === "move") {
      for (const [inner, file] of this.#under(action.from, action)) {
        this.files.delete(inner);
        this.files.set(path + inner.slice(action.from.length), file);
      }
    } else if (action.kind === "folder") {
      if (action.op !== "delete") return;
      for (const [, file] of this.#under(path, action)) file.planned = NOTHING;
    } else if (action.kind === "file") {
      const file = this.#file(path);
      file.planned = bytes ? () => bytes : this.#after(action, file.planned);
      file.actions++;
      file.closed ||= action.closed !== undefined ||
        [action.before, action.after].some((state) => state && this.hidden.has(state));
      this.files.set(path, file);
    }
  }

  /** A redacted diff. Undefined for a hidden file, for one that is not text and for one beyond `limit`. */
  diff(path: string, [from, to]: readonly [Content, Content], limit?: number): string | undefined {
    const { paths, redactor, historyFolder } = this.context;
    const { origin, closed } = this.#file(path);
    const named = isWithin(origin, historyFolder, paths.rules.os) ? [path] : [path, origin];
    if (closed || named.some((name) => paths.refusal(name, "read", false) !== undefined)) return undefined;
    const versions = [from(limit), to(limit)];
    const [old, fresh] = versions.every((bytes) => bytes !== undefined) && textsOf(versions) || [];
    if (old === undefined || fresh === undefined) return undefined;
    return unifiedDiff(redactor.redact(old), redactor.redact(fresh));
  }

  #after(action: FileAction, before: Content): Content {
    if (action.op === "delete") return NOTHING;
    const kept = restoredFrom(action, this.context);
    if (kept === undefined) return before;
    if (action.op !== "rewrite" || action.offset === 0) return (limit) => bytesAt(kept, limit);
    const end = action.offset === "end" ? undefined : action.offset;
    return (limit) => {
      const [head, tail] = [before(limit), bytesAt(kept, limit)];
      return head && tail &&
        (tail.length === 0 ? head.subarray(0, end) : Buffer.concat([head.subarray(0, end), tail]));
    };
  }

  #file(path: string): FollowedFile {
    const followed = this.files.get(path);
    if (followed) return followed;
    const at = this.tree.find(path)?.at;
    const planned: Content = at === undefined ? NOTHING : (limit) => bytesAt(at, limit);
    return { origin: at ?? path, now: planned, planned, actions: 0 };
  }

  #under(path: string, { kind }: FileAction): [string, FollowedFile][] {
    if (kind === "folder") {
      return [...this.files].filter(([inner]) => isWithin(inner, path, this.context.paths.rules.os));
    }
    const file = this.files.get(path);
    return file ? [[path, file]] : [];
  }
}
