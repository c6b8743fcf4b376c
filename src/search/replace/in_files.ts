/** The job behind `fs_replace`. It works out the new contents, and writes nothing. */
import { basename, dirname } from "node:path";
import { asFailure, Failure } from "../../base/failure.ts";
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
import { TextReader } from "../contents/text_reader.ts";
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

class Replacing {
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
      const text = this.#isIncluded?.(entry) === false
        ? this.#walk.leaveOut(entry, "unselected")
        : this.#read(entry);
      if (text !== undefined) await this.#replaceIn(entry, text);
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
  #read(entry: Entry): string | undefined {
    const walk = this.#walk;
    const wanted = (file: number) => {
      const read = this.context.singleton(TextReader).read(file, this.request.encoding);
      if (typeof read === "string") return void walk.leaveOut(entry, read);
      if (read.lossy) walk.leaveOut(entry, "undecodable");
      return this.#replacer.mayMatch(read.spellings) ? read.text : undefined;
    };
    try {
      return withFile(entry.path, wanted, (text) => text !== undefined);
    } catch (error) {
      walk.failed(entry, error);
    }
  }

  async #replaceIn({ path }: Entry, text: string): Promise<void> {
    const { redactor } = this.context;
    const seen = redactor.redact(text);
    if (seen !== text) {
      for (const secret of hiddenSecrets(text, redactor)) this.#secrets.push({ secret, path });
    }
    if (!this.#replacer.mayMatch(composed(seen))) return;
    const replace = (text: string): Replaced =>
      this.#limited(path, text, () => this.#replacer.replace(text, path));
    const replaced = replace(seen);
    if (replaced.atSecrets > 0) this.#atSecrets.push(path);
    if (replaced.count === 0) return;
    this.#oldLines.push(replaced.lines.join("\n"));
    if (this.#files.length >= MAX_FILES || (this.#characters += replaced.text.length) > MAX_CHARACTERS) {
      throw new Failure("limit", "That would change over 10,000 files or 256 MB. Take one folder at a time.");
    }
    // Nothing is written here, and the tool checks each path for writing.
    const target = { path: path as CheckedPath<"write">, encoding: this.request.encoding };
    const content = await changedText(target, redactor, (now) => now === seen ? replaced : replace(now))
      .catch((error) => asFailure(error).message);
    this.#files.push({ path, content });
  }

  #limited<T>(path: string, { length }: string, work: () => T): T {
    return this.context.singleton(TimeLimit).run(length, () => path, work);
  }
}

export function inFiles(request: Request, context: JobContext): Promise<Replacements> {
  return new Replacing(request, context).run();
}
