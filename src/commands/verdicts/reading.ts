import type { Word } from "./script.ts";

/** What a read-only command can show. */
export interface Reading {
  /** `names` and `contents` are those of `paths`. `anything` is more than its arguments say. */
  readonly shows: "names" | "contents" | "anything";
  readonly paths: readonly Word[];
  /** The folder that the shell moves to, or null if its text does not tell which. */
  readonly enters?: string | null;
  /** How much of a repository git prints: masking a file does not hide it from git. */
  readonly git?: "names" | "current" | "history";
}

/** `ordinary`: it is another everyday use of the program, as `git branch NAME` is, which a grant may cover. */
export type Inspection = Reading | { readonly objection: string; readonly ordinary?: boolean };

export const READS_NOTHING: Reading = { shows: "names", paths: [] };
