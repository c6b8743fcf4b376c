/** The job behind `fs_replace`. It works out the new contents, and writes nothing. */
import { basename, dirname } from "node:path";
import { sha256 } from "../../base/digest.ts";
import { asFailure, Failure } from "../../base/failure.ts";
import { Memo } from "../../base/memo.ts";
import { composed } from "../../base/text.ts";
import { halfReplaced, type HiddenSecret, hiddenSecrets } from "../../files/edit/keep_secrets.ts";
import { changedText, type NewContent } from "../../files/edit/new_content.ts";
import type { CheckedName } from "../../files/walk/entry.ts";
import { fileSelection } from "../../files/walk/name_pattern.ts";
import type { Skipped } from "../../files/walk/skipped.ts";
import { type Entry, Walk } from "../../files/walk/walker.ts";
import { withFile } from "../../platform/open_file.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import type { JobContext } from "../../workers/job.ts";
import { searchedText, TextReader } from "../contents/text_reader.ts";
import { TimeLimit } from "../contents/time_limit.ts";
import type { PlainWalkOptions } from "../walk_slice.ts";
import { type Replaced, Replacer, type ReplaceRequest } from "./replacer.ts";

const MAX_FILES = 10_000;
const MAX_CHARACTERS = 256 * 1024 * 1024;

interface Request extends ReplaceRequest {
  readonly root: CheckedPath;
  readonly options: PlainWalkOptions;
  readonly include?: readonly string[];
  readonly encoding: string;
}

export interface FileReplacement {
  readonly path: string;
  /** Or why the file cannot be changed. */
  readonly content: NewContent & { readonly count: number } | string;
}

interface Replacements {
  readonly files: FileReplacement[];
  /** Files in which a match was left, since it reaches into a redacted secret. */
  readonly atSecrets: string[];
  readonly skipped: Skipped;
}

/** A file that may match. */
interface Candidate {
  readonly text: string;
  readonly hash: string;
}

/** What one request makes of one version of a file. */
interface Outcome {
  readonly secrets: readonly HiddenSecret[];
  readonly isAtSecret: boolean;
  readonly change?: {
    readonly content: FileReplacement["content"];
    readonly oldLines: string;
    readonly characters: number;
  };
}

class Outcomes extends Memo<Outcome> {}

class Replacing {
  readonly #key: string;
  readonly #replacer: Replacer;
  readonly #walk: Walk;
  readonly #isIncluded: ((file: Entry) => boolean) | undefined;
  readonly #files: FileReplacement[] = [];
  readonly #atSecrets: string[] = [];
  readonly #secrets: { secret: HiddenSecret; path: string }[] = [];
  readonly #oldLines: string[] = [];
  #characters = 0;

  constructor(private readonly request: Request, private readonly context: JobContext) {
    const { root, options, include } = request;
    const info = lstatIfExists(root);
    if (info && !info.isFile && !info.isDirectory) {
      throw new Failure("input", `${root} is a pipe, socket or device, which cannot be changed.`);
    }
    this.#key = sha256(JSON.stringify(request));
    this.#replacer = new Replacer(request);
    this.#walk = info?.isFile
      ? new Walk(dirname(root), context, { only: [basename(root) as CheckedName] })
      : new Walk(root, context, options);
    this.#isIncluded = include?.length
      ? fileSelection(root, include, context.paths.rules.caseBlind)
      : undefined;
  }

  async run(): Promise<Replacements> {
    for (const entry of this.#walk) {
      if (entry.kind !== "file") continue;
      const candidate = this.#isIncluded?.(entry) === false
        ? this.#walk.leaveOut(entry, "unselected")
        : this.#read(entry);
      if (candidate) await this.#take(entry.path, candidate);
    }
    // The pattern is tried on a secret only if the caller can read that in clear as well.
    const oldLines = this.#oldLines.join("\n");
    for (const { secret, path } of this.#secrets) {
      this.context.checkpoint();
      const { value } = secret;
      if (oldLines.includes(value) && this.#limited(path, value, () => this.#replacer.matches(value))) {
        throw halfReplaced(secret, path);
      }
    }
    return { files: this.#files, atSecrets: this.#atSecrets, skipped: this.#walk.skipped };
  }

  /** Undefined if the file cannot be searched, which is noted, or cannot match. */
  #read(entry: Entry): Candidate | undefined {
    const walk = this.#walk;
    const wanted = (file: number) => {
      const bytes = this.context.singleton(TextReader).bytesOf(file);
      if (bytes === "large") return void walk.leaveOut(entry, bytes);
      const read = searchedText(bytes, this.request.encoding);
      if (read === "binary") return void walk.leaveOut(entry, read);
      if (read.lossy) walk.leaveOut(entry, "undecodable");
      return this.#replacer.mayMatch(read.spellings) ? { text: read.text, hash: sha256(bytes) } : undefined;
    };
    try {
      return withFile(entry.path, wanted, (candidate) => candidate !== undefined);
    } catch (error) {
      walk.failed(entry, error);
    }
  }

  async #take(path: string, { text, hash }: Candidate): Promise<void> {
    const memo = this.context.singleton(Outcomes);
    const key = `${this.#key} ${hash} ${path}`;
    const kept = memo.get(key);
    const outcome = kept ?? await this.#replaceIn(path, text);
    const { secrets, isAtSecret, change } = outcome;
    for (const secret of secrets) this.#secrets.push({ secret, path });
    if (isAtSecret) this.#atSecrets.push(path);
    if (!change) return;
    const { content } = change;
    this.#oldLines.push(change.oldLines);
    if (this.#files.length >= MAX_FILES || (this.#characters += change.characters) > MAX_CHARACTERS) {
      throw new Failure("limit", "That would change over 10,000 files or 256 MB. Take one folder at a time.");
    }
    this.#files.push({ path, content });
    // The content comes from a second read, which may have found another version.
    if (kept || typeof content === "string" || content.replaces !== hash) return;
    memo.set(key, outcome, content.bytes.length + content.patch.length + text.length);
  }

  async #replaceIn(path: string, text: string): Promise<Outcome> {
    const { redactor } = this.context;
    const seen = redactor.redact(text);
    const secrets = seen === text ? [] : hiddenSecrets(text, redactor);
    if (!this.#replacer.mayMatch(composed(seen))) return { secrets, isAtSecret: false };
    const replace = (text: string): Replaced =>
      this.#limited(path, text, () => this.#replacer.replace(text, path));
    const replaced = replace(seen);
    const isAtSecret = replaced.atSecrets > 0;
    if (replaced.count === 0) return { secrets, isAtSecret };
    // Nothing is written here, and the tool checks each path for writing.
    const target = { path: path as CheckedPath<"write">, encoding: this.request.encoding };
    const content = await changedText(target, redactor, (now) => now === seen ? replaced : replace(now))
      .catch((error) => asFailure(error).message);
    const change = { content, oldLines: replaced.lines.join("\n"), characters: replaced.text.length };
    return { secrets, isAtSecret, change };
  }

  #limited<T>(path: string, { length }: string, work: () => T): T {
    return this.context.singleton(TimeLimit).run(length, () => path, work);
  }
}

export function inFiles(request: Request, context: JobContext): Promise<Replacements> {
  return new Replacing(request, context).run();
}
