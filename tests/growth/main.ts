/** Runs the scenarios that the command line names against the bundle. Linux only; see docs/performance.md. */
import { join } from "node:path";
import { parseArgs } from "node:util";
import { median } from "../../scripts/bench/measure.ts";
import { bundle } from "../../scripts/ship/bundle.ts";
import { DIST } from "../../scripts/ship/project.ts";
import * as commands from "./commands.ts";
import * as documents from "./documents.ts";
import * as files from "./files.ts";
import { Bench, type Sample, SIZES } from "./harness.ts";
import * as history from "./history.ts";
import * as portal from "./portal.ts";
import * as records from "./records.ts";
import { ROUTES } from "./routes.ts";
import * as shell from "./shell.ts";
import * as ssh from "./ssh.ts";
import * as tables from "./tables.ts";
import * as tasks from "./tasks.ts";

const SCENARIOS = {
  ...files,
  ...documents,
  ...tables,
  ...history,
  ...commands,
  ...shell,
  ...records,
  ...ssh,
  ...tasks,
  ...portal,
};
/** Ten times the input, with room for noise. */
const MAX_GROWTH = 15;

/** The row of one case, and its growth. */
function rowOf(work: string, samples: Sample[]) {
  const at = (size: string, value: (sample: Sample) => number | undefined) =>
    median(samples.filter((sample) => sample.size === size).flatMap((sample) => value(sample) ?? []));
  const shown = (...values: number[]) =>
    values.filter(Number.isFinite).map((value) => value.toFixed(value < 10 ? 1 : 0)).join(", ");
  const [first, usual, large] = Object.keys(SIZES).map((size) => at(size, ({ ms }) => ms));
  const both = (value: (sample: Sample) => number | undefined) =>
    shown(at("usual", value), at("large", value));
  const growth = large / usual;
  const cells = [
    work,
    ...[first, usual, large].map((ms) => shown(ms)),
    shown(growth) + (growth > MAX_GROWTH ? ", missed" : ""),
    both(({ mb }) => mb),
    `${samples.at(-1).other?.program ?? ""} ${both(({ other }) => other?.ms)}`.trim(),
  ];
  return { work, growth, text: `| ${cells.join(" | ")} |` };
}

const { values: { via, rounds, help }, positionals } = parseArgs({
  args: Deno.args,
  allowPositionals: true,
  options: {
    via: { type: "string", default: "stdio" },
    rounds: { type: "string", default: "1" },
    help: { type: "boolean" },
  },
});
const names = positionals.length > 0 ? positionals : Object.keys(SCENARIOS);
const isKnown = Object.hasOwn(ROUTES, via) && names.every((name) => Object.hasOwn(SCENARIOS, name));
if (help || !isKnown || !(Number(rounds) >= 1)) {
  console.log(`Usage: deno task growth [SCENARIO...] [--via ${Object.keys(ROUTES).join("|")}] [--rounds N]
Scenarios: ${Object.keys(SCENARIOS).join(", ")}`);
  Deno.exit(help ? 0 : 2);
}
if (!Deno.env.has("PERSONAL_MCP_BIN")) {
  await bundle(DIST);
  Deno.env.set("PERSONAL_MCP_BIN", join(DIST, "main.js"));
}

console.log(
  "| Work | First, ms | Usual, ms | Ten times, ms | Growth | Added memory, MB | Other program, ms |",
);
console.log("| --- | --- | --- | --- | --- | --- | --- |");
const rows = [];
for (const name of names) {
  await using bench = new Bench(via, Number(rounds));
  const failure = await SCENARIOS[name](bench).catch((error) => error);
  for (const [work, samples] of Map.groupBy(bench.samples, ({ work }) => work)) {
    rows.push(rowOf(work, samples));
    console.log(rows.at(-1).text);
  }
  if (failure) {
    console.error(`${name}: ${String(failure.suppressed ?? failure).slice(0, 1500)}`);
    Deno.exitCode = 1;
  }
}
const [worst] = rows.filter(({ growth }) => growth > 0).sort((a, b) => b.growth - a.growth);
if (worst) {
  console.log(`\n${rows.length} cases. The steepest is ${worst.work}: ${worst.growth.toFixed(1)} times.`);
}
