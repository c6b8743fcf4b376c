/** A hard link is the same file under another name, so it is hidden if any of its names is. */
import { join } from "node:path";
import { type Disk, type FileFacts, hasOtherNames, identityOf, isUnchangedSince } from "../platform/disk.ts";
import { CREDENTIAL_PATHS } from "./known_paths.ts";
import type { PathPolicy } from "./paths.ts";

/** A file whose time lies in the future would otherwise have the folders searched at every question. */
const FUTURE_TRUST_MS = 5000;
/** A hidden folder may be a whole browser profile, which is too much to look through for every command. */
const FOLDER_TRUST_MS = 60_000;

const IN_HOME = CREDENTIAL_PATHS.map((pattern) => pattern.replace(/^(~|\*\*)\/|\*$/g, ""))
  .map((path) => ({ path, top: path.split("/", 1).join().toLowerCase() }));

export class HardLinks {
  #hidden = { identities: new Set<string>(), foundAt: -Infinity };
  #names = { of: "", paths: [] as string[], foundAt: -Infinity };
  readonly #inFolders = new Map<string, { paths: string[]; foundAt: number }>();

  constructor(
    private readonly paths: PathPolicy,
    private readonly disk: Disk,
    private readonly credentials: Set<string>,
  ) {}

  findCredentials(): void {
    const { disk, paths: { rules: { home, state } } } = this;
    // One listing rules out most places, sooner than a look at each would.
    const names = new Set(disk.list(home).map(({ name }) => name.toLowerCase()));
    const places = IN_HOME.filter(({ top }) => names.size === 0 || names.has(top)).map(({ path }) =>
      join(home, path)
    );
    [...places, ...state]
      .flatMap((place) => [place, ...disk.list(place).map(({ name }) => join(place, name))])
      .filter((path) => !/(\.pub|known_hosts)$/.test(path))
      .map(disk.facts).filter(hasOtherNames).forEach((facts) => this.credentials.add(identityOf(facts)));
  }

  /** Gaining, losing or changing a name changes a file's time, so the last search holds for an older file. */
  isHidden(facts: FileFacts | undefined): boolean {
    if (!hasOtherNames(facts)) return false;
    const [now, { foundAt }] = [Date.now(), this.#hidden];
    const isFuture = (facts.ctime?.getTime() ?? 0) > now + 100;
    if (isFuture ? now - foundAt > FUTURE_TRUST_MS : !isUnchangedSince(facts, foundAt)) {
      this.#hidden = { identities: this.#search(), foundAt: now };
    }
    const identity = identityOf(facts);
    return this.#hidden.identities.has(identity) ||
      this.credentials.has(identity);
  }

  /** The names in the roots, other than `hidden` ones, that those files and the home's credentials have. */
  namesOf(hidden: readonly string[]): string[] {
    const { disk } = this;
    const linked = hidden.flatMap((path) => {
      const facts = disk.facts(path);
      return facts?.isDirectory ? this.#linkedIn(path).map(disk.facts) : facts;
    }).filter(hasOtherNames);
    const identities = new Set([...linked.map(identityOf), ...this.credentials]);
    if (identities.size === 0) return [];
    const isOne = (path: string) => {
      const facts = disk.facts(path);
      return hasOtherNames(facts) && identities.has(identityOf(facts));
    };
    const { of, paths, foundAt } = this.#names;
    const wanted = [...identities].join();
    if (of !== wanted || !linked.every((facts) => isUnchangedSince(facts, foundAt)) || !paths.every(isOne)) {
      const foundAt = Date.now();
      const open = this.#filesInRoots().filter(({ isHidden }) => !isHidden).map(({ path }) => path);
      this.#names = { of: wanted, paths: [...open.filter(isOne)], foundAt };
    }
    return this.#names.paths;
  }

  #linkedIn(folder: string): string[] {
    const known = this.#inFolders.get(folder);
    if (known && Date.now() - known.foundAt < FOLDER_TRUST_MS) return known.paths;
    const files = this.#files(folder, true).map(({ path }) => path);
    const paths = [...files.filter((path) => hasOtherNames(this.disk.facts(path)))];
    this.#inFolders.set(folder, { paths, foundAt: Date.now() });
    return paths;
  }

  #search(): Set<string> {
    this.findCredentials();
    const files = this.#filesInRoots().filter(({ isHidden }) => isHidden).map(({ path }) =>
      this.disk.facts(path)
    );
    return new Set(files.filter(hasOtherNames).map(identityOf));
  }

  *#filesInRoots(): Generator<{ path: string; isHidden: boolean }, void> {
    for (const root of this.paths.rules.roots) yield* this.#files(root, false);
  }

  /** Dependency folders are left out: package managers link their files, and their keys are for tests. */
  *#files(top: string, isHidden: boolean): Generator<{ path: string; isHidden: boolean }, void> {
    const { paths, disk } = this;
    const folders = [{ path: top, isHidden }];
    for (let folder; (folder = folders.pop());) {
      for (const { name, isFile, isDirectory } of disk.list(folder.path)) {
        const path = join(folder.path, name);
        const isNotable = paths.notableNames.test(name);
        const kind = isNotable ? paths.denial(path, isDirectory)?.kind : undefined;
        if (kind === "bulk" || kind === "state" || (isNotable && isDirectory && paths.skips(name, true))) {
          continue;
        }
        const entry = { path, isHidden: folder.isHidden || kind !== undefined };
        if (isFile) yield entry;
        else if (isDirectory) folders.push(entry);
      }
    }
  }
}
