/** Times calls at a usual size and at ten times that, to find what grows faster than its job. */
import assert from "node:assert/strict";
import type { Lab } from "./lab.ts";
import { type Figure, median, timed } from "./measure.ts";
import type { Server } from "./server.ts";

/** Ten times the input, with room for noise. */
const MAX_GROWTH = 15;

export interface Trial {
  readonly lab: Lab;
  /** For calls that are not timed. */
  readonly server: Server;
  /** What a scenario multiplies its usual sizes by. */
  readonly scale: number;
  /** A folder name in the lab that no other trial has. */
  readonly at: string;
  /** Times a call, which must succeed and match `shows`. `work` is "tool" or "tool, kind of input". */
  use(work: string, args: Record<string, unknown>, shows?: RegExp): Promise<string>;
  /** Times work that takes several calls. */
  time<T>(work: string, run: () => Promise<T>): Promise<T>;
}

export type Scenario = (trial: Trial) => Promise<void>;

export const times = <T>(length: number, make: (i: number) => T): T[] =>
  Array.from({ length }, (_, i) => make(i));

/** All trials of the usual size come first, so a scenario can add to the records that earlier ones left. */
export async function growthOf(lab: Lab, server: Server, ...scenarios: Scenario[]): Promise<Figure[]> {
  const measured = new Map<string, { usual: number[]; large: number[] }>();
  for (const [size, scale] of [["usual", 1], ["large", 10]] as const) {
    const time: Trial["time"] = async (work, run) => {
      const { ms, answer } = await timed(run);
      measured.getOrInsert(work, { usual: [], large: [] })[size].push(ms);
      return answer;
    };
    const use: Trial["use"] = async (work, args, shows = /./) => {
      const answer = await time(work, () => server.call(work.replace(/,.*/, ""), args));
      assert.ok(shows.test(answer), `${work} does not show ${shows}: ${answer}`);
      return answer;
    };
    for (let round = 0; round < lab.rounds; round++) {
      const at = `growth/${crypto.randomUUID()}`;
      for (const scenario of scenarios) await scenario({ lab, server, scale, at, use, time });
    }
  }
  return [...measured].map(([work, { usual, large }]) => ({
    work,
    ours: median(large),
    theirs: median(usual),
    against: "a tenth of the input",
    target: MAX_GROWTH,
  }));
}
