/**
 * The units of history, stored as JSON. A tool's steps become these. Each is atomic and has an inverse that
 * is also an action, so an undo can itself be undone.
 */
import { byteSize, counted } from "../base/wording.ts";
import type { Access, PathPolicy } from "../policy/paths.ts";

/**
 * A fingerprint that shows whether an entry has changed: `sha256:…` of a file's content, `stat:…` (size and
 * time) of a large file, `link:…` of a link's target, or `tree:…` of the names, sizes and times in a folder.
 * In a git folder, `index:…` is of what is staged, and `any:` matches every version of git's own notes.
 */
export type EntryState = string;

export interface Extent {
  readonly kind: "file" | "folder" | "link";
  readonly files: number;
  readonly bytes: number;
}

/** The mode and modification time of a file whose kept content is shared, and so carries neither. */
export interface FileFacts {
  readonly mode: number;
  readonly time: number;
}

/** Where new content comes from. `given` bytes are passed separately, so that they are never stored. */
export type Source =
  | { readonly type: "given" }
  | { readonly type: "copy" | "staged"; readonly path: string; readonly bulk?: boolean }
  | { readonly type: "kept"; readonly token: string; readonly shared?: FileFacts };

interface Common extends Extent {
  readonly path: string;
  /** The entry's state before and after the action. Either is missing until it is known. */
  readonly before?: EntryState;
  readonly after?: EntryState;
  /**
   * A command changed a path that file tools may not touch: a hidden file, or git's own. It can be undone,
   * but its content must never be shown or merged. The value is the name to show for it.
   */
  readonly closed?: string;
}

/** An `implied` folder is a missing parent. An undo removes it only if it is empty. */
export interface FolderAction extends Common {
  readonly op: "mkdir" | "rmdir";
  readonly implied: boolean;
  readonly mode?: number;
}

export type Transfer =
  | Common & { readonly op: "create"; readonly source: Source }
  | Common & { readonly op: "move"; readonly from: string }
  | Common & { readonly op: "delete"; readonly keep: boolean; readonly shared?: FileFacts };

/** Replaces a file's bytes from `offset` on. `bytes` counts the new ones, `replaced` the old. */
export interface Rewrite extends Common {
  readonly op: "rewrite";
  readonly source: Source;
  /** An append starts at `end`, which becomes the file's size when the action is applied. */
  readonly offset: number | "end";
  readonly replaced: number;
  readonly keep: boolean;
  /** Only some of the text differs, though all of it is written. */
  readonly spliced?: boolean;
  /** History keeps the new bytes too. See `writtenToken`. */
  readonly written?: boolean;
  /** The modification time that the file had, and the one to give it. */
  readonly oldTime?: number;
  readonly newTime?: number;
}

export interface ModeChange extends Common {
  readonly op: "chmod";
  readonly oldMode: number;
  readonly newMode: number;
}

/**
 * Keeps links to all the object files in a repository's `objects` folder, and puts back those kept under
 * `restores` that it has lost. It goes with each change of refs, so that no undo leaves one pointing nowhere.
 */
export interface GitObjects extends Common {
  readonly op: "objects";
  readonly restores?: string;
  /** True if it removes the whole folder instead, and false if it undoes that. */
  readonly removes?: boolean;
  /** Nothing was removed, so it only serves the actions around it. */
  readonly implied: boolean;
}

/** A ref's name, its old value and its new one. Null means that there is no such ref. */
export type RefChange = readonly [string, string | null, string | null];

/** Sets refs. `path` is the `refs` folder of a repository. */
export interface GitRefs extends Common {
  readonly op: "refs";
  readonly refs: readonly RefChange[];
}

export type FileAction = FolderAction | Transfer | Rewrite | ModeChange | GitObjects | GitRefs;

/** Why the policy, as it is now, does not let this action touch `path`. */
export function refusalOf(
  action: FileAction,
  path: string,
  access: Access,
  paths: PathPolicy,
): string | undefined {
  const policy = action.closed === undefined ? paths : paths.withoutHiding;
  return policy.refusal(path, access, action.kind === "folder");
}

export function pathsIn(action: FileAction): string[] {
  return action.op === "move" ? [action.from, action.path] : [action.path];
}

export function isImplied(action: FileAction): boolean {
  return "implied" in action && action.implied;
}

/** The bytes that history must hold to undo the action. */
export function bytesToKeep(action: FileAction): number {
  if (isIrreversible(action)) return 0;
  if (action.op === "objects") return action.bytes;
  return action.op === "delete" ? action.bytes : action.op === "rewrite" ? action.replaced : 0;
}

/** Whether the action destroys something of which history has no copy. */
export function isIrreversible(action: FileAction): boolean {
  return "keep" in action && !action.keep;
}

/** The action that reverts a finished one, whose displaced content history keeps under `token`. */
export function inverse({ action, token }: { action: FileAction; token: string }): FileAction {
  const { path, kind, files, bytes, before, after, closed } = action;
  const common = { path, kind, files, bytes, before: after, after: before, closed };
  const source = { type: "kept", token } as const;
  switch (action.op) {
    case "mkdir":
    case "rmdir":
      return { ...action, op: action.op === "mkdir" ? "rmdir" : "mkdir" };
    case "create":
      return { ...common, op: "delete", keep: true };
    case "delete":
      return { ...common, op: "create", source: { ...source, shared: action.shared } };
    case "chmod":
      return { ...action, oldMode: action.newMode, newMode: action.oldMode };
    case "refs":
      return { ...action, refs: action.refs.map(([name, old, value]) => [name, value, old]) };
    case "objects":
      return {
        ...action,
        restores: token,
        bytes: 0,
        removes: action.removes === undefined ? undefined : !action.removes,
      };
    case "move":
      return { ...common, op: "move", from: path, path: action.from };
    case "rewrite": {
      const { offset, replaced, spliced, oldTime: newTime } = action;
      return {
        ...common,
        op: "rewrite",
        source,
        offset,
        spliced,
        newTime,
        bytes: replaced,
        replaced: bytes,
        keep: true,
      };
    }
  }
}

function sizeNote(action: FileAction): string {
  if (action.kind === "link") return " (link)";
  if (action.kind === "folder") {
    return ` (folder, ${counted(action.files, "file")}, ${byteSize(action.bytes)})`;
  }
  // A staged file is made only after approval, so its size is not known before.
  const unknown = "source" in action && action.source.type === "staged" && action.bytes === 0;
  return unknown ? "" : ` (${byteSize(action.bytes)})`;
}

/** One line for a preview or a listing. */
export function describeAction(action: FileAction): string {
  if (action.closed !== undefined && action.closed !== action.path) {
    return `change a hidden entry in ${action.closed}`;
  }
  const sized = action.path + sizeNote(action);
  switch (action.op) {
    case "mkdir":
      return `create folder ${action.path}`;
    case "rmdir":
      return `remove folder ${action.path}${action.implied ? " if it is empty" : ""}`;
    case "chmod":
      return `change the mode of ${action.path} from ${action.oldMode.toString(8)} to ${
        action.newMode.toString(8)
      }`;
    case "refs": {
      const short = (value: string | null) => value?.replace(/^([0-9a-f]{8})[0-9a-f]+$/, "$1") ?? "none";
      const named = action.refs.slice(0, 3).map(([name, old, value]) =>
        `${name} from ${short(old)} to ${short(value)}`
      );
      const more = action.refs.length > 3 ? ` and ${counted(action.refs.length - 3, "more ref")}` : "";
      return `set ${named.join(", ")}${more} in ${action.path.slice(0, -"/refs".length)}`;
    }
    case "objects":
      if (action.removes) return `delete ${action.path}`;
      return `${action.restores ? "restore any lost" : "keep the"} git objects of ${action.path}`;
    case "delete":
      return `delete ${sized}`;
    case "move":
      return `move ${action.from} to ${sized}`;
    case "create":
      if (action.source.type === "copy") return `copy ${action.source.path} to ${sized}`;
      return `${action.source.type === "kept" ? "restore" : "create"} ${sized}`;
    case "rewrite":
      if (action.offset === 0) return action.spliced ? `edit ${action.path}` : `overwrite ${sized}`;
      if (action.bytes > 0 || action.replaced === 0) return `append to ${sized}`;
      return `cut the last ${byteSize(action.replaced)} from ${action.path}`;
  }
}

/** The paths that it changes, and the one that it copies. */
export function pathsNamedIn(action: FileAction): string[] {
  return action.op === "create" && action.source.type === "copy"
    ? [action.source.path, action.path]
    : pathsIn(action);
}
