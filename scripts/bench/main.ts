/** Times the bundle against its peers and the native tools. Linux only; see docs/performance.md. */
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { echo } from "./command_rows.ts";
import { growth } from "./growth_rows.ts";
import { Lab } from "./lab.ts";
import type { Figure, Row } from "./measure.ts";
import * as small from "./small_rows.ts";
import * as tree from "./tree_rows.ts";

const ROWS: Readonly<Record<string, Row>> = {
  "start": small.start,
  "memory": small.memory,
  "read": small.read,
  "list": small.list,
  "edit": small.edit,
  "git": small.git,
  "echo": echo,
  "find-first": tree.findFirst,
  "find-later": tree.findLater,
  "search-first": tree.searchFirst,
  "search-later": tree.searchLater,
  "usage": tree.usage,
  "duplicates": tree.duplicates,
  "read-during-search": tree.readDuringSearch,
  "growth": growth,
};

const USAGE = `Usage: deno task bench [FOLDER...] [--rows NAME,NAME] [--rounds N] [--no-watch]
Each FOLDER is searched in turn; the default is this repository.
Rows: ${Object.keys(ROWS).join(", ")}`;

function tableRow({ work, ours, theirs, against = "", target, unit = "ms" }: Figure): string {
  const amount = (value: number) => `${value < 10 ? value.toFixed(2) : Math.round(value)} ${unit}`;
  const score = theirs === undefined ? ours : ours / theirs;
  const other = theirs === undefined ? ["", ""] : [`${amount(theirs)}, ${against}`, score.toFixed(2)];
  const goal = target === undefined
    ? ""
    : `${target}${theirs === undefined ? ` ${unit}` : ""}, ${score <= target ? "met" : "missed"}`;
  return `| ${[work, amount(ours), ...other, goal].join(" | ")} |`;
}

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
const names = values.rows?.split(",") ?? Object.keys(ROWS);
if (values.help || !(Number(values.rounds) >= 1) || names.some((name) => !Object.hasOwn(ROWS, name))) {
  console.log(USAGE);
  Deno.exit(values.help ? 0 : 2);
}

for (const folder of positionals.length > 0 ? positionals : ["."]) {
  using lab = await Lab.open(folder, Number(values.rounds), { watch_files: !values["no-watch"] });
  console.log(`\n${lab.tree}, on ${cpus().length} × ${cpus()[0]?.model}, Deno ${Deno.version.deno}\n`);
  console.log("| Work | Ours | Theirs | Ratio | Target |\n| --- | --- | --- | --- | --- |");
  for (const name of names) {
    try {
      for (const figure of await ROWS[name]?.(lab) ?? []) console.log(tableRow(figure));
    } catch (error) {
      console.error(`${name}: ${(error as Error).message.slice(0, 2000)}`);
      Deno.exitCode = 1;
    }
  }
}
