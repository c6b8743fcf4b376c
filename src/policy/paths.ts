/** Which paths a tool may see or change. Decisions only: callers resolve links first. */
import type { Os } from "../platform/host.ts";
import { isWithin, pathsOf } from "../platform/paths.ts";
import { exactPattern } from "./fnmatch.ts";
import { CREDENTIAL_PATHS, isBulkPattern, RUNS_LATER_PATHS } from "./known_paths.ts";
import { lastNames, PathPatterns } from "./path_patterns.ts";

export type Access = "read" | "write" | "delete";

declare const checkedFor: unique symbol;

/** A real path that the policy has allowed. Whatever may be changed may also be read. */
export type CheckedPath<A extends Access = "read"> = string & {
  readonly [checkedFor]: Record<A | "read", true>;
};

/** Plain data, so that a worker can be given a copy. All paths are real and absolute. */
export interface PathRules {
  readonly os: Os;
  readonly home: string;
  readonly caseBlind: boolean;
  /** Every readable root, those in `readonly` included. */
  readonly roots: readonly string[];
  readonly readonly: readonly string[];
  /** Our own config, store and keys. */
  readonly state: readonly string[];
  readonly deny: readonly string[];
  readonly denyExceptions: readonly string[];
  readonly denyExceptionExtensions: readonly string[];
  readonly skip: readonly string[];
  /** Left out: the known places for credentials. */
  readonly credentials?: readonly string[];
}

export interface Denial {
  /** The pattern or place to name in a message. */
  readonly rule: string;
  /** `bulk` is closed to file tools, but counts in sizes, is visible to commands and moves with its folder. */
  readonly kind: "state" | "credential" | "secret" | "bulk";
}

const ENV_TEMPLATE = /\/\.env[^/]*[.-](example|sample|template|dist|defaults)\/?$/i;
const ENV_WILDCARD = /(^|[\\/])\.env\.?\*$/i;

export class PathPolicy {
  readonly #deny: PathPatterns;
  readonly #credentials: PathPatterns;
  readonly #exceptions: PathPatterns;
  readonly #skip: PathPatterns;
  #runsLater: PathPatterns | undefined;
  #notableNames: RegExp | undefined;
  #withoutHiding: PathPolicy | undefined;

  constructor(readonly rules: PathRules) {
    this.#deny = this.#patterns(rules.deny);
    this.#credentials = this.#patterns(rules.credentials ?? CREDENTIAL_PATHS);
    this.#exceptions = this.#patterns(rules.denyExceptions);
    this.#skip = this.#patterns(rules.skip);
  }

  /** The same rules with `folder`, which they must already allow, as the only root. */
  within(folder: string): PathPolicy {
    return new PathPolicy({ ...this.rules, roots: [folder] });
  }

  /** Only the roots, the read-only folders and our own state. For restoring, unseen, what a command changed. */
  get withoutHiding(): PathPolicy {
    return this.#withoutHiding ??= new PathPolicy({ ...this.rules, deny: [], credentials: [] });
  }

  /** The innermost root that holds `path`. */
  rootOf(path: string): string | undefined {
    return this.rules.roots.filter((root) => isWithin(path, root, this.rules.os))
      .sort((a, b) => b.length - a.length)[0];
  }

  /** Why `path` may not be used this way, or undefined if it may. */
  refusal(path: string, access: Access, isFolder: boolean): string | undefined {
    const { os, roots, readonly } = this.rules;
    const denial = this.denial(path, isFolder, access);
    if (denial?.kind === "state") return "it is personal-mcp's own state, which is closed to every tool.";
    if (this.rootOf(path) === undefined) {
      return `it is outside the allowed folders (${roots.join(", ") || "none are set"}). ` +
        "Only the person can add one, in security.paths_allow.";
    }
    if (denial?.kind === "credential") return `it is a known place for credentials (${denial.rule}).`;
    if (denial && !(access !== "read" && isFolder && this.#isWholeBulk(path, denial))) {
      return `it matches ${denial.rule} in security.paths_deny.`;
    }
    if (access === "read") return undefined;
    const frozen = readonly.find((folder) =>
      isWithin(path, folder, os) || (access === "delete" && isWithin(folder, path, os))
    );
    if (frozen !== undefined) return `${frozen} is read-only (security.paths_readonly).`;
    if (access === "delete" && [...roots, ...this.rules.state].some((kept) => isWithin(kept, path, os))) {
      return "it is or holds an allowed folder or personal-mcp's own state, which cannot be removed or moved.";
    }
    return undefined;
  }

  /** The rule that hides `path`, wherever it lies. Walks ask this of every entry. */
  denial(path: string, isFolder: boolean, access: Access = "read"): Denial | undefined {
    if (this.#isState(path)) return { rule: "personal-mcp state", kind: "state" };
    const subject = this.#subject(path, isFolder);
    let patterns = this.#deny.covering(subject);
    if (patterns.length > 0 && !isFolder && ENV_TEMPLATE.test(subject)) {
      const inEnvFolder = /\/\.env[^/]*\//i.test(subject);
      patterns = patterns.filter((pattern) => inEnvFolder || !ENV_WILDCARD.test(pattern));
    }
    const secret = patterns.find((pattern) => !isBulkPattern(pattern));
    const excepted = patterns.length > 0 && access === "read" && this.#isExcepted(subject, isFolder);
    if (secret !== undefined && !excepted) return { rule: secret, kind: "secret" };
    const [credential] = this.#credentials.covering(subject);
    if (credential !== undefined) return { rule: credential, kind: "credential" };
    return patterns[0] === undefined || excepted ? undefined : { rule: patterns[0], kind: "bulk" };
  }

  /** Whether no pattern covers this folder, not even one that an exception lifts. */
  isClear(folder: string): boolean {
    const subject = this.#subject(folder, true);
    return !this.#isState(folder) && !this.#deny.covers(subject) && !this.#credentials.covers(subject);
  }

  /** In a folder that is clear and not skipped, only entries with these names can be denied or skipped. */
  get notableNames(): RegExp {
    const { state, os, caseBlind } = this.rules;
    return this.#notableNames ??= lastNames([
      ...[this.#deny, this.#credentials, this.#skip].flatMap(({ patterns }) => patterns),
      ...state.map((place) => pathsOf(os).basename(place).replace(/[*?[]/g, "?")),
    ], caseBlind || os === "windows");
  }

  /** Whether `paths_skip` prunes this entry of a search or listing. `relative` starts at the walked folder. */
  skips(relative: string, isFolder: boolean): boolean {
    return this.#skip.covers(`/${this.#subject(relative, isFolder)}`);
  }

  runsLater(path: string): boolean {
    this.#runsLater ??= this.#patterns(RUNS_LATER_PATHS);
    return this.#runsLater.covers(this.#subject(path, true));
  }

  /** A dependency or build folder may be made, moved or deleted as a whole, while its contents stay closed. */
  #isWholeBulk(folder: string, { kind }: Denial): boolean {
    const { basename, dirname } = pathsOf(this.rules.os);
    return kind === "bulk" && basename(folder).toLowerCase() !== ".git" &&
      !this.denial(dirname(folder), true, "delete");
  }

  #isState(path: string): boolean {
    const { state, os, caseBlind } = this.rules;
    if (!caseBlind) return state.some((place) => isWithin(path, place, os));
    return state.some((place) => isWithin(path.toLowerCase(), place.toLowerCase(), os));
  }

  #isExcepted(subject: string, isFolder: boolean): boolean {
    if (!this.#exceptions.covers(subject)) return false;
    const name = subject.toLowerCase();
    return isFolder ||
      this.rules.denyExceptionExtensions.some((ending) => name.endsWith(ending.toLowerCase()));
  }

  #subject(path: string, isFolder: boolean): string {
    const slashed = (this.rules.os === "windows" ? path.replaceAll("\\", "/") : path).normalize("NFC");
    return isFolder ? `${slashed}/` : slashed;
  }

  #patterns(patterns: readonly string[]): PathPatterns {
    const home = exactPattern(this.rules.home.replace(/[\\/]$/, ""));
    return new PathPatterns(
      patterns.map((pattern) => pattern.replace(/^~(?=$|[\\/])/, () => home)),
      this.rules.caseBlind,
    );
  }
}
