/** Replaces the matches of a pattern in one redacted text, line by line, as a search finds them. */
import { Failure } from "../../base/failure.ts";
import { composed } from "../../base/text.ts";
import {
  type EditedText,
  requireModestEdit,
  type Splice,
  unedited,
  withSplices,
} from "../../files/edit/edited_text.ts";
import { splice } from "../../files/edit/splice.ts";
import { placeholderSpans } from "../../policy/redactor.ts";
import { OUTSIDE_WORD } from "../contents/dialect.ts";
import { compilePattern, type PatternRequest } from "../contents/pattern.ts";

export interface ReplaceRequest extends PatternRequest {
  readonly replacement: string;
  readonly wholeWord: boolean;
}

export interface Replaced extends EditedText {
  /** The lines that changed, as they were. */
  readonly lines: readonly string[];
  /** Matches that were left, since they reach into a redacted secret. */
  readonly atSecrets: number;
}

/** JavaScript's references to groups, those of Python and ripgrep, and the escapes of sed and editors. */
const REFERENCE = /\$\$|\$&|\$(\d\d?)|\\(\d)|(?:\$|\\g)<(\w+)>|\$\{(\w+)\}|\\[nt\\]/g;

/** What names no group stays as it is, since code is full of `${name}`. */
function expanded(template: string, match: RegExpExecArray, ending: string): string {
  return template.replace(REFERENCE, (reference, ...names: (string | undefined)[]) => {
    const fixed = { "$$": "$", "$&": match[0], "\\n": ending, "\\t": "\t", "\\\\": "\\" }[reference];
    if (fixed !== undefined) return fixed;
    const name = names.slice(0, 4).find((one) => one !== undefined) ?? "";
    if (Number(name) < match.length) return match[Number(name)] ?? "";
    if (names[0] && Number(name[0]) < match.length && name[0] !== "0") {
      return (match[Number(name[0])] ?? "") + name[1];
    }
    return match.groups && name in match.groups ? match.groups[name] ?? "" : reference;
  });
}

/** For each position in the composed line, that in `line`. There is none inside a letter that was composed. */
function positionsIn(line: string): (number | undefined)[] {
  const positions: (number | undefined)[] = [];
  for (const { segment, index } of new Intl.Segmenter().segment(line)) {
    const letter = composed(segment);
    for (let i = 0; i < letter.length; i++) {
      positions.push(i === 0 || letter === segment ? index + i : undefined);
    }
  }
  return [...positions, line.length];
}

export class Replacer {
  readonly #regex: RegExp;
  readonly #prefilter: RegExp | undefined;
  readonly #spansLines: boolean;

  constructor(private readonly request: ReplaceRequest) {
    const { literal, wholeWord, caseSensitive } = request;
    this.#spansLines = literal && /[\r\n]/.test(request.pattern);
    const regexSpansLines = !literal &&
      /\\n|\n/.test(request.pattern.replace(/\\[^n]|\[(?:\\.|[^\]\\])*\]/g, ""));
    if (regexSpansLines || (this.#spansLines && (wholeWord || !caseSensitive))) {
      throw new Failure(
        "input",
        "A pattern with a line break must be plain text, without regex, whole_word or ignore_case.",
      );
    }
    const pattern = this.#spansLines ? /[^\r\n]+/.exec(request.pattern)?.[0] ?? "" : request.pattern;
    const { regex, prefilter } = compilePattern({ ...request, pattern });
    const source = wholeWord ? `${OUTSIDE_WORD}(?:${regex.source})${OUTSIDE_WORD}` : regex.source;
    this.#regex = new RegExp(source, `${regex.flags}g`);
    this.#prefilter = prefilter;
  }

  /** Quick, and never wrong when it says no. */
  mayMatch(composedText: string): boolean {
    return !this.#prefilter || composedText.search(this.#prefilter) >= 0;
  }

  matches(text: string): boolean {
    return !this.#spansLines && [...text.matchAll(this.#regex)].some(([match]) => match !== "");
  }

  /** `where` names the file in messages. */
  replace(text: string, where: string): Replaced {
    if (this.#spansLines) return { ...this.#replaceLines(text, where), lines: [], atSecrets: 0 };
    const splices: Splice[] = [], lines: string[] = [];
    let atSecrets = 0, added = 0, ending = "\n";
    for (
      const { index, 0: whole, 1: line = "", 2: ownEnding } of text.matchAll(/([^\r\n]*)(\r?\r?\n|\r|$)/g)
    ) {
      ending = ownEnding || ending;
      const tried = composed(line);
      if (whole === "" || !this.mayMatch(tried)) continue;
      const positions = tried === line ? undefined : positionsIn(line);
      const secrets = placeholderSpans(tried), before = splices.length;
      for (const match of tried.matchAll(this.#regex)) {
        const [from, to] = [match.index, match.index + match[0].length];
        // A pattern such as `.*` also matches the nothing that follows its match.
        if (
          from === to && splices.at(-1)?.[1] === index + (positions?.[from] ?? from) &&
          splices.length > before
        ) continue;
        const secret = secrets.find(([start, end]) => from < end && to > start);
        if (secret) {
          // A match within the placeholder's own wording is no match in the file.
          if (from < secret[0] || to > secret[1] || to - from === secret[1] - secret[0]) atSecrets++;
          continue;
        }
        const [start, end] = positions ? [positions[from], positions[to]] : [from, to];
        const fresh = this.#replacementFor(match, ending);
        if (start === undefined || end === undefined || fresh === line.slice(start, end)) continue;
        requireModestEdit(splices.push([index + start, index + end, fresh]), added += fresh.length, where);
      }
      if (splices.length > before) lines.push(line);
    }
    return { ...withSplices(unedited(text), splices), lines, atSecrets };
  }

  #replacementFor(match: RegExpExecArray, ending: string): string {
    const template = this.request.replacement.replace(/\r?\n/g, ending);
    return this.request.literal ? template : expanded(template, match, ending);
  }

  #replaceLines(text: string, where: string): EditedText {
    const { pattern: old_str, replacement: new_str } = this.request;
    try {
      const edited = splice(unedited(text), { old_str, new_str, replace_all: true }, where);
      return edited.text === text ? unedited(text) : edited;
    } catch (error) {
      if (error instanceof Failure && error.kind === "input") return unedited(text);
      throw error;
    }
  }
}
