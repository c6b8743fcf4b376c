import { fnmatchSource } from "./fnmatch.ts";

/**
 * A list of path patterns, as in `paths_deny`. A pattern covers what it matches and all that lies under
 * it; one that does not start at a root or with `*` applies at any depth.
 */
export class PathPatterns {
  readonly #sources: readonly string[];
  readonly #flags: string;
  readonly #any: RegExp;
  readonly #each: RegExp[] = [];

  constructor(readonly patterns: readonly string[], caseBlind: boolean) {
    this.#sources = patterns.map((pattern, id) => fnmatchSource(anchored(pattern), "(?:/|$)", id));
    this.#flags = caseBlind ? "siu" : "su";
    this.#any = new RegExp(this.#sources.join("|") || "(?!)", this.#flags);
  }

  /** `path` has forward slashes, and ends in one if it is a folder. */
  covers(path: string): boolean {
    return this.#any.test(path);
  }

  /** Every pattern that covers `path`. */
  covering(path: string): string[] {
    if (!this.covers(path)) return [];
    return this.patterns.filter((_, i) =>
      (this.#each[i] ??= new RegExp(this.#sources[i] ?? "", this.#flags)).test(path)
    );
  }
}

function anchored(pattern: string): string {
  const slashed = pattern.normalize("NFC").replaceAll("\\", "/").replace(/(?<=.)\/+$/, "").replace(
    /^\.\//,
    "",
  );
  return /^([*/]|[a-z]:)/i.test(slashed) ? slashed : `*/${slashed}`;
}
