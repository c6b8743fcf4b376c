import { type Command, InvalidArgumentError } from "commander";
import { entriesIn } from "../base/entry_outcomes.ts";
import { Failure } from "../base/failure.ts";
import { momentText, parseMoment } from "../base/moments.ts";
import { counted, visibleLine } from "../base/wording.ts";
import type { AuditFilter, AuditRow, Checkpoint, Verdict } from "../store/audit.ts";
import { parseLimit, withRuntime } from "./options.ts";

interface Options extends Pick<AuditFilter, "tool" | "outcome" | "text"> {
  readonly limit: number;
  readonly since?: string;
  readonly until?: string;
}

function filterOf({ tool, outcome, text, since, until }: Options): AuditFilter {
  const moment = (typed?: string) => typed === undefined ? undefined : parseMoment(typed);
  return { tool, outcome, text, since: moment(since), until: moment(until) };
}

function parseCheckpoint(typed: string): Checkpoint {
  const [, id, hash] = /^(\d{1,15}):([0-9a-f]{64})$/.exec(typed.trim().toLowerCase()) ?? [];
  if (hash === undefined) throw new InvalidArgumentError("Give a checkpoint as `audit verify` printed it.");
  return { id: Number(id), hash };
}

function line({ id, at, tool, outcome, ending, approval, args, detail }: AuditRow): string {
  const [summary = null] = detail?.split("\n") ?? [];
  const fields = [
    id,
    momentText(at),
    tool,
    approval === null ? ending ?? outcome : `${outcome} (${approval})`,
    args,
    summary,
  ];
  const entries = entriesIn(detail).map(({ outcome, path, message }) =>
    `    ${outcome}  ${path}  ${message}`.trimEnd()
  );
  return [fields.filter((field) => field !== null).join("  "), ...entries].map(visibleLine).join("\n");
}

function report(verdict: Verdict, expected: Checkpoint | undefined): void {
  if (!verdict.intact) {
    throw new Failure("system", `The audit has been tampered with or damaged. ${verdict.message}`);
  }
  const { rows, trimmed, head } = verdict;
  console.log(
    `The audit is intact: ${counted(rows, "row")}${
      trimmed ? `, after ${counted(trimmed, "trimmed row")}` : ""
    }.`,
  );
  if (rows > 0) console.log(`Checkpoint: ${head.id}:${head.hash}`);
  if (expected && expected.id < trimmed) {
    throw new Failure(
      "input",
      `Row ${expected.id} is recorded as trimmed, so that checkpoint could not be checked.`,
    );
  }
}

export function define(command: Command): void {
  command.description("list the record of calls, export it, or verify that it was not edited")
    .option("-n, --limit <count>", "how many of the newest rows to list", parseLimit, 50)
    .option("--since <time>", "only from this time on, such as 10m, 2h or 2027-01-02")
    .option("--until <time>", "only before this time")
    .option("--tool <name>", "only this tool; * is a wildcard")
    .option("--outcome <outcome>", "only this outcome, such as ok, denied, refused, or error for any failure")
    .option("--text <text>", "only rows whose arguments or error hold this text")
    .action((options: Options) =>
      withRuntime(command, ({ audit }) => {
        const rows = audit.list(filterOf(options), options.limit).reverse();
        console.log(rows.length === 0 ? "No calls." : rows.map(line).join("\n"));
      })
    );
  command.command("export").description(
    "print every row that matches the filters as JSON Lines, with its hashes",
  )
    .action(() =>
      withRuntime(command, ({ audit }) => {
        // An export has what the chain covers, and no more.
        for (const { ending: _, ...row } of audit.rows(filterOf(command.opts()))) {
          console.log(JSON.stringify(row));
        }
      })
    );
  command.command("verify").description("check the hash chain, and name the first row that breaks it")
    .option("--expect <checkpoint>", "also check a checkpoint that an earlier run printed", parseCheckpoint)
    .action(({ expect }: { expect?: Checkpoint }) =>
      withRuntime(command, ({ audit }) => report(audit.verify(expect), expect))
    );
}
