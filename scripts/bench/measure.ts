import assert from "node:assert/strict";
import type { Lab } from "./lab.ts";

export interface Figure {
  readonly work: string;
  readonly ours: number;
  readonly theirs?: number;
  /** Who or what `theirs` is. */
  readonly against?: string;
  /** The highest ratio, or with no `theirs` the highest value, that meets the target. */
  readonly target?: number;
  /** Empty for a count. */
  readonly unit?: "ms" | "MB" | "";
}

export type Row = (lab: Lab) => Promise<Figure[]>;

export interface Timed<T> {
  readonly ms: number;
  readonly answer: T;
}

export async function timed<T>(work: () => T | Promise<T>): Promise<Timed<T>> {
  const start = performance.now();
  const answer = await work();
  return { ms: performance.now() - start, answer };
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
}

/** A side times its own work, and then puts its answer in a form that the other sides share. */
export type Side = (round: number) => Promise<Timed<unknown>>;

export function side<T>(work: (round: number) => T | Promise<T>, comparable: (answer: T) => unknown): Side {
  return async (round) => {
    const { ms, answer } = await timed(() => work(round));
    return { ms, answer: await comparable(answer) };
  };
}

/** The median time of each side. They take turns to go first, and must agree. Round 0 only warms the caches. */
export async function race<Sides extends Side[]>(
  rounds: number,
  ...sides: Sides
): Promise<{ [S in keyof Sides]: number }> {
  const entrants = sides.map((run) => ({ run, times: [] as number[] }));
  for (let round = 0; round <= rounds; round++) {
    const answers = [];
    for (const { run, times } of round % 2 ? entrants.toReversed() : entrants) {
      const { ms, answer } = await run(round);
      if (round > 0) times.push(ms);
      answers.push(answer);
    }
    for (const answer of answers) {
      assert.deepEqual(answer, answers[0], `The answers differ in round ${round}.`);
    }
  }
  return entrants.map(({ times }) => median(times)) as { [S in keyof Sides]: number };
}

export function lines(text: string): string[] {
  return text.split("\n").filter((line) => line !== "");
}

/** The first group of each match, sorted. */
export function captured(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].map((match) => match[1] ?? "").sort();
}
