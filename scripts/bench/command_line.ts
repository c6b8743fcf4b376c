/** Runs the rows that the command line names, and prints their figures as a table. */
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { Lab } from "./lab.ts";
import type { Figure, Row } from "./measure.ts";

function tableRow({ work, ours, theirs, against = "", target, unit = "ms" }: Figure): string {
  const amount = (value: number) =>
    `${value < 10 && unit ? value.toFixed(2) : Math.round(value)} ${unit}`.trim();
  const score = theirs === undefined ? ours : ours / theirs;
  const other = theirs === undefined ? ["", ""] : [`${amount(theirs)}, ${against}`, score.toFixed(2)];
  const goal = target === undefined
    ? ""
    : `${target}${theirs === undefined && unit ? ` ${unit}` : ""}, ${score <= target ? "met" : "missed"}`;
  return `| ${[work, amount(ours), ...other, goal].join(" | ")} |`;
}

/** When a row fails and its clean-up does too, the first failure is the one that explains. */
function messageOf(error: unknown): string {
  return error instanceof SuppressedError
    ? `${messageOf(error.suppressed)}\n${messageOf(error.error)}`
    : (error as Error).message;
}

export async function runRows(task: string, rows: Readonly<Record<string, Row>>): Promise<void> {
  const usage = `Usage: deno task ${task} [FOLDER...] [--rows NAME,NAME] [--rounds N] [--no-watch]
Each FOLDER is searched in turn; the default is this repository.
Rows: ${Object.keys(rows).join(", ")}`;
  const { values, positionals } = parseArgs({
    args: Deno.args,
    allowPositionals: true,
    options: {
      rows: { type: "string" },
      rounds: { type: "string", default: "5" },
      "no-watch": { type: "boolean" },
      help: { type: "boolean" },
    },
  });
  const names = values.rows?.split(",") ?? Object.keys(rows);
  if (values.help || !(Number(values.rounds) >= 1) || names.some((name) => !Object.hasOwn(rows, name))) {
    console.log(usage);
    Deno.exit(values.help ? 0 : 2);
  }

  for (const folder of positionals.length > 0 ? positionals : ["."]) {
    using lab = await Lab.open(folder, Number(values.rounds), { watch_files: !values["no-watch"] });
    console.log(`\n${lab.tree}, on ${cpus().length} × ${cpus()[0]?.model}, Deno ${Deno.version.deno}\n`);
    console.log("| Work | Ours | Theirs | Ratio | Target |\n| --- | --- | --- | --- | --- |");
    for (const name of names) {
      try {
        for (const figure of await rows[name]?.(lab) ?? []) console.log(tableRow(figure));
      } catch (error) {
        console.error(`${name}: ${messageOf(error).slice(0, 2000)}`);
        Deno.exitCode = 1;
      }
    }
  }
}
