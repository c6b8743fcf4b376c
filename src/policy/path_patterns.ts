import { fnmatchSource, literal } from "./fnmatch.ts";

/**
 * A list of path patterns, as in `paths_deny`. A pattern covers what it matches and all that lies under
 * it; one that does not start at a root or with `*` applies at any depth.
 */
export class PathPatterns {
  readonly #sources: readonly string[];
  readonly #flags: string;
  readonly #any: RegExp;
  readonly #each: RegExp[] = [];
  #names: RegExp | undefined;

  constructor(readonly patterns: readonly string[], caseBlind: boolean) {
    this.#sources = patterns.map((pattern, id) => fnmatchSource(anchored(pattern), "(?:/|$)", id));
    this.#flags = caseBlind ? "siu" : "su";
    this.#any = new RegExp(this.#sources.join("|") || "(?!)", this.#flags);
  }

  /** `path` has forward slashes, and ends in one if it is a folder. */
  covers(path: string): boolean {
    return this.#any.test(path);
  }

  /** Inside a folder that is not covered, only an entry whose name passes this quicker test can be. */
  get names(): RegExp {
    return this.#names ??= lastNames(this.patterns, this.#flags.includes("i"));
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

/**
 * A test that passes the name of the outermost entry that any of `patterns` covers: it looks for the plain
 * text at the end of each. Names beyond ASCII have other spellings, and always pass.
 */
export function lastNames(patterns: readonly string[], caseBlind: boolean): RegExp {
  const starts: string[] = [], others = ["[^ -~]"];
  for (const pattern of patterns.map(anchored)) {
    const open = /[^/*]\*+$/.test(pattern);
    const stem = pattern.replace(/\*+$/, "").replace(/\/$/, "");
    const text = stem.split(/[*?\]/]/).at(-1) ?? "";
    if (text === "") return /^/;
    (stem.endsWith(`/${text}`) ? starts : others).push(literal(text) + (open ? "" : "$"));
  }
  return new RegExp(
    [`^(?:${starts.sort().join("|") || "(?!)"})`, ...others].join("|"),
    caseBlind ? "iu" : "",
  );
}
