import { sha256 } from "../base/digest.ts";
import { Failure } from "../base/failure.ts";
import { literal } from "./fnmatch.ts";
import { findAsSeen, findSecrets, SECRET_REACH, type SecretSpan } from "./secret_patterns.ts";
import type { FileSecrets } from "./secrets/file_secrets.ts";
import { looseKeyLines, piecesOf } from "./secrets/loose_key_lines.ts";
import { disjoint, PLACEHOLDER, spansOf } from "./secrets/span.ts";

/** A shorter secret would be found in ordinary output by chance. */
const MIN_VALUE = 6;
/** A longer one is random, so a piece of it is not found by chance either. */
const MIN_RANDOM = 20;

declare const redacted: unique symbol;

/** Text that has come out of a `Redactor`. */
export type Redacted = string & { readonly [redacted]: true };

/**
 * Swaps secrets for placeholders such as `[REDACTED:github_token:1a2b3c4d]`, keeping every line in place.
 * The tag is a keyed hash: it tells two secrets apart, so that each can be put back, and reveals neither.
 */
export class Redactor {
  /** `key` is undefined when the person turned scanning off. */
  constructor(readonly key: string | undefined, private readonly find = findSecrets) {}

  /** For what a command prints, where the lines of a key may come without their markers. */
  forCommandOutput(): Redactor {
    return this.#alsoFinding(looseKeyLines);
  }

  /** Also redacts these values wherever they stand, such as those from `secretsInEnvFile`. */
  withValues(values: readonly string[]): Redactor {
    const forms = values.filter(Boolean)
      .flatMap((
        value,
      ) => [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed())]);
    if (forms.length === 0) return this;
    const any = [...new Set(forms)].sort((a, b) => b.length - a.length).map(literal).join("|");
    const pattern = new RegExp(any, "g");
    return this.#alsoFinding((text) => spansOf(text, pattern, "secret"));
  }

  /** Also redacts any piece of these random secrets. A private key is given without its line breaks. */
  withPiecesOf(secrets: readonly string[]): Redactor {
    return secrets.length === 0 ? this : this.#alsoFinding((text) => piecesOf(secrets, text));
  }

  /** Also redacts the secrets of the files that a command names, however it takes them apart. */
  withSecretsOf({ keys, others }: FileSecrets): Redactor {
    return this.withValues(others.filter(({ length }) => length >= MIN_VALUE))
      .withPiecesOf([...keys, ...others.filter(({ length }) => length >= MIN_RANDOM)]);
  }

  #alsoFinding(more: (text: string) => SecretSpan[]): Redactor {
    return new Redactor(this.key, (text) => disjoint([...this.find(text), ...findAsSeen(text, more)]));
  }

  redact(text: string): Redacted {
    return this.redactSlice(text, 0, text.length);
  }

  /** For text that the person must judge. A "password" that could be shell code is not redacted, so that it can be judged. */
  redactForReview(text: string): string {
    if (this.key === undefined) return text;
    const inert = findSecrets(text).filter(({ start, end }) => !/[\s;&|$`(){}]/.test(text.slice(start, end)));
    const pieces = inert.map((span, i) =>
      text.slice(inert[i - 1]?.end ?? 0, span.start) + this.#placeholder(text, span)
    );
    return pieces.join("") + text.slice(inert.at(-1)?.end ?? 0);
  }

  /** `text.slice(start, end)`, redacted with its surroundings in view, so that a cut secret is still known. */
  redactSlice(text: string, start: number, end: number): Redacted {
    if (this.key === undefined) return text.slice(start, end) as Redacted;
    const offset = Math.max(0, start - SECRET_REACH);
    const view = text.slice(offset, end + SECRET_REACH);
    let result = "";
    let position = start - offset;
    for (const span of this.find(view)) {
      if (span.end <= position || span.start >= end - offset) continue;
      result += view.slice(position, Math.max(position, span.start)) + this.#placeholder(view, span);
      position = span.end;
    }
    return result + view.slice(position, end - offset) as Redacted;
  }

  /** Puts back the secrets of `original` whose placeholders `text` holds, and refuses any other placeholder. */
  restore(text: string, original: string): string {
    if (!hasPlaceholder(text)) return text;
    const secrets = new Map(
      findSecrets(original).map((
        span,
      ) => [this.#placeholder(original, span), original.slice(span.start, span.end)]),
    );
    return text.replace(PLACEHOLDER, (placeholder) => {
      const secret = secrets.get(placeholder) ?? (original.includes(placeholder) ? placeholder : undefined);
      if (secret !== undefined) return secret;
      throw new Failure(
        "input",
        `${placeholder} stands for a secret that this target does not hold, so writing it would lose the real ` +
          "value. Leave that part out, or copy the file instead.",
      );
    });
  }

  /** For a secret that is known by other means than its shape. `type` is lower-case letters and `_`. */
  placeholder(secret: string, type: string): string {
    return `[REDACTED:${type}:${sha256(`${this.key}:${secret}`).slice(0, 8)}]`;
  }

  #placeholder(text: string, { start, end, type }: SecretSpan): string {
    return this.placeholder(text.slice(start, end), type);
  }
}

export function hasPlaceholder(text: string): boolean {
  return text.includes("[REDACTED:") && text.search(PLACEHOLDER) >= 0;
}

/** Where each placeholder in `text` starts and ends. */
export function placeholderSpans(text: string): [start: number, end: number][] {
  return [...text.matchAll(PLACEHOLDER)].map(({ index, 0: { length } }) => [index, index + length]);
}

/** The notice that follows redacted output, if it has any placeholder. */
export function scanNotice(redacted: string): string | undefined {
  if (!hasPlaceholder(redacted)) return undefined;
  const types = new Set([...redacted.matchAll(PLACEHOLDER)].map((match) => match[1]));
  return `--- Security Scan ---\nRedacted: ${[...types].join(", ")}. ` +
    "Placeholders left in an edit or write of the same file keep their real values.";
}
