export interface SecretSpan {
  readonly start: number;
  readonly end: number;
  readonly type: string;
}

/** No key or token is longer than this, so a slice needs only this much of its surroundings. */
export const SECRET_REACH = 16_384;

export const PLACEHOLDER = /\[REDACTED:([a-z_]+):[0-9a-f]{8}\]/g;

export const spanAt = (start: number, { length }: string, type: string): SecretSpan => ({
  start,
  end: start + length,
  type,
});

/** The span of the first group of each match, which must end the match. */
export function spansOf(text: string, pattern: RegExp, type: string): SecretSpan[] {
  return [...text.matchAll(pattern)].map(({ index, 0: whole, 1: secret = whole }) =>
    spanAt(index + whole.length - secret.length, secret, type)
  );
}

/** In order and without overlaps. Of two that are the same, the first keeps its type. */
export function disjoint(spans: SecretSpan[]): SecretSpan[] {
  let covered = 0;
  return spans.sort((a, b) => a.start - b.start || b.end - a.end).flatMap((span) => {
    if (span.end <= covered) return [];
    const start = Math.max(span.start, covered);
    covered = span.end;
    return [{ ...span, start }];
  });
}

/** The part of its line that stands before `at`, up to 300 characters. */
export function lineBefore(text: string, at: number): string {
  const before = text.slice(Math.max(0, at - 300), at);
  return before.slice(before.lastIndexOf("\n") + 1);
}

/** The part of its line from `at` on, up to 300 characters. */
export function lineAfter(text: string, at: number): string {
  return text.slice(at, at + 300).split(/[\r\n]/, 1)[0] ?? "";
}
