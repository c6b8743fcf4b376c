/** Times calls at a usual size and at ten times that, to find what grows faster than its job. */
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { timed } from "../../scripts/bench/measure.ts";
import { run } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { type Route, ROUTES, subcommand } from "./routes.ts";

/** A pattern that an answer must match, or a check of the answer or the disk that must hold. */
type Check = RegExp | ((answer: string) => unknown);

export interface Trial {
  readonly ws: Workspace;
  /** What a scenario multiplies its usual sizes by. */
  readonly scale: number;
  readonly via: string;
  /** False for `personal-mcp call`, where no session or background process outlives its call. */
  readonly hasServer: boolean;
  /** A path in a folder that no other trial has. */
  path(name?: string): string;
  write(name: string, content: string | Uint8Array): string;
  /** A call that is not timed. */
  call: Route["call"];
  /** Times a call. `work` is "tool" or "tool, kind of input". */
  use(work: string, args: object, check: Check): Promise<string>;
  /** Times `personal-mcp ARGS`. */
  command(work: string, args: string[], check: Check): Promise<string>;
  /** Times work that takes several calls. */
  time<T>(work: string, run: () => Promise<T>): Promise<T>;
  /** Times another program at the work that was timed last. */
  beside(program: string, ...args: string[]): void;
}

/** The first trial also loads the code. Larger trials come later, so that records can pile up. */
export const SIZES = { first: 1, usual: 1, large: 10 };

export interface Sample {
  readonly work: string;
  readonly size: keyof typeof SIZES;
  readonly ms: number;
  /** How far the server's memory rose. */
  readonly mb?: number;
  other?: { program: string; ms: number };
}

export class Bench implements AsyncDisposable {
  readonly ws = new Workspace();
  readonly samples: Sample[] = [];

  constructor(private readonly via: string, private readonly rounds: number) {}

  /** Runs `steps` at each size, on one server. */
  async trials(steps: (trial: Trial) => Promise<void>, { config = {}, env = {} } = {}) {
    this.ws.configure(config);
    await using route = await ROUTES[this.via](this.ws, env);
    await steps(this.#trial(route, "first"));
    for (const size of ["usual", "large"] as const) {
      for (let round = 0; round < this.rounds; round++) await steps(this.#trial(route, size));
    }
  }

  [Symbol.asyncDispose]() {
    return this.ws[Symbol.asyncDispose]();
  }

  #trial({ call, pid }: Route, size: Sample["size"]): Trial {
    const { ws, samples } = this;
    const folder = crypto.randomUUID().slice(0, 8);
    Deno.mkdirSync(ws.path(folder));
    const time: Trial["time"] = async (work, run) => {
      const rise = pid === undefined ? undefined : watchMemory(pid);
      const { ms, answer } = await timed(run);
      samples.push({ work, size, ms, mb: rise?.() });
      return answer;
    };
    const checked = async (work: string, check: Check, run: () => Promise<string>) => {
      const answer = await time(work, run);
      const isRight = check instanceof RegExp ? check.test(answer) : await check(answer);
      assert.ok(isRight, `${work} fails ${check}: ${answer}`);
      return answer;
    };
    return {
      ws,
      via: this.via,
      call,
      time,
      scale: SIZES[size],
      hasServer: pid !== undefined,
      path: (name = "") => ws.path(folder, name),
      write: (name, content) => ws.write(`${folder}/${name}`, content),
      use: (work, args, check) => checked(work, check, () => call(work.replace(/,.*/, ""), args)),
      command: (work, args, check) => checked(`personal-mcp ${work}`, check, () => subcommand(ws, args)),
      beside(program, ...args) {
        const start = performance.now();
        run(program, args, { cwd: ws.path(folder) });
        samples.at(-1).other = { program, ms: performance.now() - start };
      },
    };
  }
}

/** Resets the kernel's mark of the process's peak memory. The result gives its rise since then, in MB. */
function watchMemory(pid: number) {
  const peak = () => Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
  writeFileSync(`/proc/${pid}/clear_refs`, "5");
  const before = peak();
  return () => Math.max(0, peak() - before);
}

export type Scenario = (bench: Bench) => Promise<void>;

/** A scenario that needs no setting up. */
export const scenario = (steps: (trial: Trial) => Promise<void>): Scenario => (bench) => bench.trials(steps);
