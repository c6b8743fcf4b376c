/** Which paths a tool may see or change. Decisions only: callers resolve links first. */
import type { Disk, FileFacts } from "../platform/disk.ts";
import type { Os } from "../platform/host.ts";
import { isWithin, pathsOf } from "../platform/paths.ts";
import { Certificates } from "./certificates.ts";
import { exactPattern } from "./fnmatch.ts";
import { HardLinks } from "./hard_links.ts";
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
  /** What confined commands have for /tmp. It is open like a root, though it is not listed as one. */
  readonly scratch?: string;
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

const ENV_TEMPLATE =
  /\/((\.env|\.dev\.vars)[^/]*[.-](example|sample|template|dist|defaults)|([^/]*[._-])?(example|sample|template|dist|defaults?)\.env)$/i;
const ENV_WILDCARD = /(^|[\\/])((\.env|\.dev\.vars)\.?\*|\*\.env)$/i;
/** These are meant for files. A folder such as `org.example.env` is not hidden by them. */
const FILE_WILDCARD = /^(\*\*[\\/])?\*(\.env|\.pem)$/i;
const HARD_LINK: Denial = { rule: "a hard link to a hidden file", kind: "secret" };

export class PathPolicy {
  readonly #deny: PathPatterns;
  readonly #credentials: PathPatterns;
  readonly #exceptions: PathPatterns;
  readonly #skip: PathPatterns;
  #runsLater: PathPatterns | undefined;
  #notableNames: RegExp | undefined;
  #withoutHiding: PathPolicy | undefined;
  #narrowed: PathPolicy | undefined;
  readonly #certificates: Certificates | undefined;
  #links: HardLinks | undefined;

  /**
   * Without `disk`, as for another host, paths are judged by name alone. `linkedCredentials` collects the
   * identities of the home's credential files that have hard links. Workers cannot look there, so they get
   * the main thread's with each job.
   */
  constructor(
    readonly rules: PathRules,
    private readonly disk?: Disk,
    linkedCredentials = new Set<string>(),
  ) {
    this.#certificates = disk && new Certificates(disk);
    this.#links = disk && new HardLinks(this, disk, linkedCredentials);
    this.#deny = this.#patterns(rules.deny);
    this.#credentials = this.#patterns(rules.credentials ?? CREDENTIAL_PATHS);
    this.#exceptions = this.#patterns(rules.denyExceptions);
    this.#skip = this.#patterns(rules.skip);
  }

  /** The same rules with `folder`, which they must already allow, as the only root. */
  within(folder: string): PathPolicy {
    // A task asks for the same folder at every call, and compiling the patterns takes longer than most calls.
    if (this.#narrowed?.rules.roots[0] === folder) return this.#narrowed;
    const narrowed = new PathPolicy({ ...this.rules, roots: [folder], scratch: undefined }, this.disk);
    narrowed.#links = this.#links;
    return this.#narrowed = narrowed;
  }

  /** Only the roots, the read-only folders and our own state. For restoring, unseen, what a command changed. */
  get withoutHiding(): PathPolicy {
    return this.#withoutHiding ??= new PathPolicy({ ...this.rules, deny: [], credentials: [] });
  }

  /** The innermost root that holds `path`. */
  rootOf(path: string): string | undefined {
    const { roots, scratch, os } = this.rules;
    if (scratch !== undefined && isWithin(path, scratch, os)) return scratch;
    return roots.filter((root) => isWithin(path, root, os)).sort((a, b) => b.length - a.length)[0];
  }

  /** Why `path` may not be used this way, or undefined if it may. Pass `facts` if they are at hand. */
  refusal(path: string, access: Access, isFolder: boolean, facts?: FileFacts): string | undefined {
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
    if (!isFolder && this.linkDenial(path, facts)) return `it is ${HARD_LINK.rule}.`;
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
    if (patterns.length > 0) {
      patterns = patterns.filter((pattern) => !this.#spares(pattern, { path, subject, access }));
    }
    const secret = patterns.find((pattern) => !isBulkPattern(pattern));
    const excepted = patterns.length > 0 && access === "read" && this.#isExcepted(subject, isFolder);
    if (secret !== undefined && !excepted) return { rule: secret, kind: "secret" };
    const [credential] = this.#credentials.covering(subject);
    if (credential !== undefined) return { rule: credential, kind: "credential" };
    return patterns[0] === undefined || excepted ? undefined : { rule: patterns[0], kind: "bulk" };
  }

  /** Whether a file at `path` is open only while it holds nothing but certificates. */
  needsCertificate(path: string): boolean {
    return /\.pem$/i.test(path) &&
      this.#deny.covering(this.#subject(path, false)).some((pattern) => FILE_WILDCARD.test(pattern));
  }

  holdsCertificates(path: string): boolean {
    return this.#certificates?.judge(path) === "public";
  }

  /** Hides a file that is hidden under another of its names. Pass `facts` if they are at hand. */
  linkDenial(path: string, facts: FileFacts | undefined = this.disk?.facts(path)): Denial | undefined {
    return this.#links?.isHidden(facts) ? HARD_LINK : undefined;
  }

  /** Call it on the main thread before a job walks a folder. */
  findLinkedCredentials(): void {
    this.#links?.findCredentials();
  }

  /** The hard links in the roots to these hidden files and folders, and to the home's credentials. */
  hardLinksTo(hidden: readonly string[]): string[] {
    return this.#links?.namesOf(hidden) ?? [];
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

  /** The usual wildcards for secret files also match templates and certificates, which hold no secret. */
  #spares(
    pattern: string,
    { path, subject, access }: { path: string; subject: string; access: Access },
  ): boolean {
    const ending = FILE_WILDCARD.exec(pattern)?.[2]?.toLowerCase();
    if (ending !== undefined && !subject.toLowerCase().endsWith(ending)) return true;
    if (ending === ".pem") {
      const content = this.#certificates?.judge(path);
      // A name that is gone may still hold a key in git's history, but writing to it shows nothing.
      return content === "public" || (content === "unknown" && access !== "read");
    }
    return ENV_WILDCARD.test(pattern) && ENV_TEMPLATE.test(subject) &&
      !/\/\.(env|dev\.vars)[^/]*\//i.test(subject);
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
