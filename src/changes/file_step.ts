/** What a tool asks for. `jobs/inspect.ts` turns each step into actions, and adds missing parent folders. */
import type { CheckedPath } from "../policy/paths.ts";

export type FileStep<Bytes = Uint8Array> =
  /** Creates a file, or replaces its content and keeps its mode, owner and links. */
  | {
    readonly op: "write";
    readonly path: CheckedPath<"write">;
    readonly bytes: Bytes;
    /** The SHA-256 of the content that `bytes` was planned against, or null if there was no file. */
    readonly replaces: string | null;
    /** The bytes come from replacing text, so the step stays valid after our own edits of other lines. */
    readonly spliced?: boolean;
  }
  /** Adds to the end of a file of any size, creating it if need be. */
  | { readonly op: "append"; readonly path: CheckedPath<"write">; readonly bytes: Bytes }
  | { readonly op: "mkdir"; readonly path: CheckedPath<"write"> }
  /** A file or a folder. Nothing may be at `path`. Hidden entries are left out, and reported. */
  | { readonly op: "copy"; readonly from: CheckedPath; readonly path: CheckedPath<"write"> }
  /** A file, link or folder. Nothing may be at `path`. */
  | { readonly op: "move"; readonly from: CheckedPath<"delete">; readonly path: CheckedPath<"write"> }
  /** `folder` says what the caller means to delete; the other kind of entry is an error. */
  | { readonly op: "delete"; readonly path: CheckedPath<"delete">; readonly folder: boolean }
  /** Installs the file named `staged`, which `FileChange.stage` makes. The preview says if one is replaced. */
  | {
    readonly op: "place";
    readonly path: CheckedPath<"write">;
    readonly staged: string;
    /** One of many whose source remains. As in a copied folder, it is not synced to disk by itself. */
    readonly bulk?: boolean;
    /** It is known to hold only certificates, so it may be a `.pem` file. */
    readonly isCertificate?: boolean;
  };

/** Sent to the inspecting worker in place of a step's bytes, to save copying them. */
export interface Digest {
  readonly length: number;
  readonly sha256: string;
}
