/** Checks each part of a command line against the disk: the paths and repositories that it touches. */
import { basename, dirname, relative } from "node:path";
import { asFailure } from "../base/failure.ts";
import type { Call } from "../gate/call.ts";
import { Repositories, type Repository } from "../git/repositories.ts";
import { existingFolder, Folders, type PathCheck } from "./folders.ts";
import { isOurselves } from "./programs.ts";
import { projectOf } from "./project.ts";
import { canBeNarrowed, changesRepository, outsideStorage } from "./repository_places.ts";
import { findFlag, operandsOf } from "./verdicts/arguments.ts";
import { subjectOf } from "./verdicts/grants.ts";
import { splitGit } from "./verdicts/inspection_git.ts";
import { writtenBy } from "./verdicts/known_needs.ts";
import { findDenial } from "./verdicts/lists.ts";
import type { Reading } from "./verdicts/reading.ts";
import { type Finding, OURSELVES_REFUSED } from "./verdicts/verdict.ts";

export interface Circumstances {
  readonly folder: string;
  readonly confined: boolean;
  /** Some part of the line is more than read-only, and the others share its wider view. */
  readonly working: boolean;
  /** That view has the project's secret files. */
  readonly secrets: boolean;
}

const raised = (finding: Finding, level: Finding["level"], why: string): Finding => ({
  ...finding,
  level,
  why,
  doubted: true,
});

const exposedIn = ({ tracked, harmless }: Repository): string[] =>
  tracked.filter((path) => !harmless.includes(path));

const refused = (finding: Finding, path: string, refusal: string): Finding =>
  raised(finding, "refuse", `${path}: ${refusal.replace(/\.$/, "")}`);

const STARTS_OUTSIDE = "Its repository starts outside the allowed folders.";

/** Given a folder, these print the files in it with no flag to say so. */
const ENTERS_FOLDERS = new Set(["diff", "type", "get-content"]);

/** Given a path outside its repository, `git diff` compares any files. */
const LEAVES_FOLDER = /^([\\/~]|[a-z]:[\\/])|(^|[\\/])\.\.($|[\\/])/i;

/** Whether it is a git command that prints only what its repository holds. */
function staysInRepository({ reading, command }: Finding): boolean {
  const args = splitGit(command?.args ?? []).rest;
  return reading?.git !== undefined &&
    args.every(({ kind, text }) => kind !== "dynamic" && !LEAVES_FOLDER.test(text)) &&
    findFlag(args, "--no-index --untracked --no-exclude-standard --contents --ignore-revs-file") ===
      undefined;
}

export class Review {
  readonly #folders: Folders;
  readonly #byFolder = new Map<string, Promise<Repository | string | undefined>>();
  /** Read-only parts that could show more than was checked. */
  readonly #unchecked = new Set<Finding>();
  /** The folders in which git, or anything that is more than read-only, may run. */
  readonly #places = new Set<string>();
  /** The folders of the paths that parts which are more than read-only name. */
  readonly #namedFolders = new Set<string>();
  /** The folders that redirects and well-known programs are to change. */
  readonly #writtenFolders = new Set<string>();
  readonly repositories: Repository[] = [];
  /** A repository's config names a program, which may need to write. */
  runsPrograms = false;
  /** Why confinement would keep it from working, if it would. */
  whyUnconfined: string | undefined;
  /** It runs git in a repository that starts above the allowed folders. */
  #usesOuterRepository = false;

  constructor(private readonly call: Call, private readonly circumstances: Circumstances) {
    this.#folders = new Folders(call.paths, circumstances.folder, circumstances.confined);
  }

  /** The denied files that git tracks and that may hold a secret. */
  get tracked(): string[] {
    return [...new Set(this.repositories.flatMap(exposedIn))];
  }
  get roams(): boolean {
    return [...this.#unchecked].some((finding) => !staysInRepository(finding));
  }

  async of(findings: readonly Finding[]): Promise<Finding[]> {
    const { confined, working, secrets } = this.circumstances;
    // In a loop, a later `cd` comes before an earlier command.
    if (
      findings.some(({ reading, command }) => reading?.enters !== undefined && command?.runs === "repeatedly")
    ) {
      this.#folders.lose();
    }
    const reviewed: Finding[] = [];
    for (const finding of findings) reviewed.push(await this.#part(finding));
    if (working && this.#places.size === 0) this.#places.add(this.circumstances.folder);
    // A build script may well run git.
    if (working) await Promise.all([...this.#places].map((folder) => this.#repository(folder)));

    if (this.#usesOuterRepository && (working || this.roams || this.runsPrograms)) {
      this.whyUnconfined = STARTS_OUTSIDE;
    }
    const [tracked] = this.roams && confined && !working ? await this.#everTracked() : [];
    return reviewed.map((finding) => {
      if (!this.#unchecked.has(finding)) return finding;
      const isGit = staysInRepository(finding);
      const why = "it could print files that were not checked";
      if (!confined) return this.#asking(finding, `${why}, and nothing confines it`);
      if (secrets) return raised(finding, "once", `${why}, such as the project's .env`);
      const visible = tracked ?? this.tracked[0];
      return visible === undefined || isGit
        ? finding
        : raised(finding, "once", `${why}, and ${basename(visible)} cannot be hidden while git runs`);
    });
  }

  /** The denied files that are, or whose contents are, in the repositories that git is to run in. */
  async #everTracked(): Promise<readonly string[]> {
    if (this.tracked.length > 0) return this.tracked;
    const repositories = this.call.server.service(Repositories);
    return (await Promise.all(
      this.repositories.map(({ top }) => repositories.everTracked(top).catch(() => [".git"])),
    )).flat();
  }

  async #part(finding: Finding): Promise<Finding> {
    const { reading, writes, command } = finding;
    const denied = (path: string, { refusal = "" }: PathCheck) => refused(finding, path, refusal);
    if (writes) {
      const checked = this.#folders.check(writes.text, "write");
      this.#noteNamed(checked);
      this.#noteWritten(checked);
      this.#placed(finding);
      return checked.refusal ? denied(writes.text, checked) : finding;
    }
    if (reading?.enters !== undefined) {
      const checked = this.#folders.enter(reading.enters, command?.runs ?? "maybe");
      return checked.refusal ? denied(reading.enters ?? "", checked) : finding;
    }
    const gitFolder = command?.program === "git"
      ? splitGit(command.args).folders.map(({ text }) => text).join("/") || "."
      : "";
    if (reading === undefined) {
      const named = this.#sweeping(finding) ?? this.#named(finding);
      if (named.level === "refuse") return named;
      return gitFolder ? await this.#git(named, gitFolder) : this.#placed(named);
    }

    // With no path, a command that lists names lists those of its folder.
    let certain = reading.shows !== "anything" &&
      (reading.paths.length > 0 || this.#folders.check(".").certain);
    for (const word of reading.paths) {
      const isRelative = gitFolder !== "" && gitFolder !== "." && !/^([a-z]:)?[\\/~]/i.test(word.text);
      const checked = isRelative
        ? this.#folders.check(`${gitFolder}/${word.text}`)
        : this.#folders.checkWord(word);
      if (checked.refusal) return denied(word.text, checked);
      certain &&= checked.certain;
    }
    // An option that we do not know could turn what we took for a pattern or a value into a file to print.
    certain &&= reading.shows !== "contents" ||
      ![...reading.paths, ...command?.args ?? []].some(({ kind, text }) =>
        kind !== "literal" || this.#folders.couldExpose(text, ENTERS_FOLDERS.has(command?.program ?? ""))
      );
    const reviewed = reading.git ? await this.#git(finding, gitFolder) : finding;
    if (!certain && reviewed.level === "read-only") this.#unchecked.add(reviewed);
    return reviewed;
  }

  /** No checkpoint covers a recursive delete outside the allowed folders, so it is not even put to the person. */
  #sweeping(finding: Finding): Finding | undefined {
    const { program = "", args = [] } = finding.command ?? {};
    if (!findDenial(["rm -rf", "remove-item -recurse -force"], [program], args)) return undefined;
    for (const word of operandsOf(args)) {
      const { found, certain, refusal } = this.#folders.checkWord(word);
      if (this.circumstances.confined && !/^(~|\/)\/?\*?$/.test(word.text)) continue;
      if (refusal) return refused(finding, word.text, refusal);
      if (!this.circumstances.confined && !certain && found.length === 0) {
        return raised(
          finding,
          "refuse",
          `what ${word.text} stands for is not known, and nothing confines it. Name the paths`,
        );
      }
    }
  }

  /** Which arguments of a build tool are paths is not known, so one that looks like a closed path only asks. */
  #named(finding: Finding): Finding {
    const { inside, entries } = writtenBy(finding);
    for (const word of inside) this.#noteWritten(this.#folders.checkWord(word));
    for (const word of entries) {
      this.#noteWritten(
        word.kind === "literal" ? this.#folders.check(dirname(word.text)) : this.#folders.checkWord(word),
      );
    }
    for (const word of finding.command?.args ?? []) {
      if (/[\\/]|^\.\.$/.test(word.text) && !word.text.includes("\n")) {
        this.#noteNamed(this.#folders.checkWord(word));
      }
    }
    for (const { kind, text } of finding.command?.args ?? []) {
      if (kind !== "literal" || /\s/.test(text)) continue;
      const path = text.replace(/^-[^=]*=?/, "");
      if (isOurselves(path)) return raised(finding, "refuse", OURSELVES_REFUSED);
      const { refusal } = this.#folders.check(path);
      if (refusal === undefined) continue;
      const why = `${path} is closed to tools, and this command could show, copy or change it`;
      return raised(finding, "once", finding.level === "once" ? `${why}; ${finding.why}` : why);
    }
    return finding;
  }

  #noteNamed({ found }: PathCheck): void {
    for (const { real, isFolder } of found) {
      if (this.call.paths.rootOf(real) && !this.#isScratch(real)) {
        this.#namedFolders.add(isFolder ? real : dirname(real));
      }
    }
  }

  #notePlace(folder: string): void {
    if (this.call.paths.rootOf(folder) && !this.#isScratch(folder)) this.#places.add(folder);
  }

  /** Every command may write there, so it is no project. */
  #isScratch(path: string): boolean {
    const { paths } = this.call;
    return paths.rules.scratch !== undefined && paths.rootOf(path) === paths.rules.scratch;
  }

  #noteWritten({ found }: PathCheck): void {
    for (const { real } of found) if (!this.#isScratch(real)) this.#writtenFolders.add(existingFolder(real));
  }

  /** A grant is for a folder, so it cannot cover a command that may run anywhere. */
  #placed(finding: Finding): Finding {
    if (finding.level === "read-only") return finding;
    const { certain, found } = this.#folders.check(".");
    for (const { real, isFolder } of found) if (isFolder) this.#notePlace(real);
    const isAnywhere = !certain || !found.some(({ isFolder }) => isFolder);
    return isAnywhere ? raised(finding, "once", "which folder it runs in is not known") : finding;
  }

  async #git(finding: Finding, folder: string): Promise<Finding> {
    const several = splitGit(finding.command?.args ?? []).folders.length > 1;
    const { refusal, certain, found } = this.#folders.check(folder);
    if (refusal) return refused(finding, folder, refusal);
    if (!certain || several || !found.some(({ isFolder }) => isFolder)) {
      return raised(finding, "once", "which repository it runs in is not known");
    }
    for (const { real } of found.filter(({ isFolder }) => isFolder)) {
      this.#notePlace(real);
      const repository = await this.#repository(real);
      if (typeof repository === "string") return raised(finding, "once", repository);
      if (!repository && !this.circumstances.confined && finding.reading?.shows === "anything") {
        return raised(finding, "once", "outside a repository it could print any file");
      }
      const elsewhere = repository && this.circumstances.confined && this.#elsewhere(finding, repository);
      if (elsewhere) return elsewhere;
      const why = repository && finding.reading && await this.#objection(repository, finding.reading);
      // The prompt for a contained command warns of the denied files that are tracked now, but not of earlier ones.
      if (why) {
        return { ...this.#asking(finding, why), firm: !this.runsPrograms && this.tracked.length === 0 };
      }
    }
    return finding;
  }

  /** For git in a repository that is not all inside the allowed folders. */
  #elsewhere(finding: Finding, { top, gitFolders: [gitFolder = top] }: Repository): Finding | undefined {
    const { paths } = this.call;
    if (paths.rootOf(top) === undefined) {
      this.#usesOuterRepository = true;
      if (!canBeNarrowed(finding)) this.whyUnconfined = STARTS_OUTSIDE;
    } else if (paths.rootOf(gitFolder) === undefined) {
      const storage = outsideStorage(gitFolder, top, paths);
      if (storage === undefined) this.whyUnconfined = STARTS_OUTSIDE;
      else if (changesRepository(finding)) {
        const why = `it changes ${storage}, which is outside the allowed folders, and that cannot be undone`;
        return { ...raised(finding, finding.level === "ask" ? "ask" : "once", why), firm: true };
      }
    }
  }

  async #objection(repository: Repository, { git }: Reading): Promise<string | undefined> {
    const { top, programs } = repository;
    const tracked = exposedIn(repository);
    if (programs.length > 0) {
      this.runsPrograms = true;
      return `the repository's config names a program for it to run (${programs[0]})`;
    }
    if (!this.circumstances.confined && this.call.paths.rootOf(top) === undefined) {
      return "its repository starts outside the allowed folders";
    }
    if (git === "names") return undefined;
    try {
      const history = git === "history" && tracked.length === 0;
      const [file] = history ? await this.call.server.service(Repositories).everTracked(top) : tracked;
      return file &&
        `git could print ${relative(top, file)}, which is denied but was added to the repository`;
    } catch (error) {
      return `its history could hold a denied file (${asFailure(error).message})`;
    }
  }

  /** A git command that only looks can be granted for a session. Another could then read any file unasked. */
  #asking(finding: Finding, why: string): Finding {
    const args = splitGit(finding.command?.args ?? []).rest;
    return staysInRepository(finding)
      ? { ...raised(finding, "ask", why), subject: subjectOf("git", args.slice(0, 1)) }
      : raised(finding, "once", why);
  }

  /** The repository around a folder, or why it cannot be told. */
  #repository(folder: string): Promise<Repository | string | undefined> {
    const inspect = async () => {
      try {
        const repository = await this.call.server.service(Repositories).around(folder);
        if (repository) this.repositories.push(repository);
        return repository;
      } catch (error) {
        return `its repository could not be checked (${asFailure(error).message})`;
      }
    };
    const known = this.#byFolder.get(folder) ?? inspect();
    this.#byFolder.set(folder, known);
    return known;
  }

  /** The repository of each folder that the line works in, or the folder itself. */
  get projects(): string[] {
    return this.#projectsOf(this.#places);
  }

  /** The same for the paths that it names, and so may write. */
  get named(): string[] {
    return this.#projectsOf(this.#namedFolders);
  }

  /** The same for the paths that it is sure to write. */
  get written(): string[] {
    return this.#projectsOf(this.#writtenFolders);
  }

  /** Its repositories, or for a command such as `git clone` the folder that it starts in. */
  get placesOfGit(): Pick<Repository, "top" | "config">[] {
    return this.repositories.length > 0
      ? this.repositories
      : [{ top: this.circumstances.folder, config: new Map() }];
  }

  get places(): string[] {
    return [...this.#places];
  }

  #projectsOf(folders: ReadonlySet<string>): string[] {
    return [...new Set([...folders].map((folder) => projectOf(folder, this.call.paths)))];
  }
}
