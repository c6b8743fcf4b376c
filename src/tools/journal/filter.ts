/** The arguments that narrow a list or a search. */
import * as z from "zod";
import { Failure } from "../../base/failure.ts";
import { fold } from "../../base/fold.ts";
import { localTime } from "../../base/local_time.ts";

export const FILTER = {
  tag: z.string().optional(),
  category: z.string().optional(),
  since: z.string().optional().describe("YYYY-MM-DD"),
  until: z.string().optional().describe("Inclusive"),
};

export interface Filter {
  /** Folded. Empty for any, as is `category`. */
  readonly tag: string;
  readonly category: string;
  /** Every local time in the period sorts between these two. */
  readonly from: string;
  readonly to: string;
}

const PERIOD = /^(\d{4}(?:-\d\d(?:-\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d{1,3})?)?)?)?)?)(Z|[+-]\d\d:\d\d)?$/;

/** A year, month, day or time, as the start of the local times that fall in it. */
function periodOf(name: string, typed = ""): string {
  const text = typed.trim().replace(" ", "T").toUpperCase();
  if (text === "") return "";
  const [, period = "", zone] = PERIOD.exec(text) ?? [];
  const start = new Date(`${period}${"0000-01-01T00:00".slice(period.length)}Z`);
  if (!period || !start.toJSON()?.startsWith(period) || (zone && !period.includes("T"))) {
    throw new Failure("input", `${name} must be a date such as 2027-01-31, 2027-01 or 2027-01-31 09:00.`);
  }
  return zone ? localTime(new Date(text)).slice(0, period.length) : period;
}

export function filterOf(
  { tag = "", category = "", since, until }: z.output<z.ZodObject<typeof FILTER>>,
): Filter {
  const [from, to] = [periodOf("since", since), `${periodOf("until", until)}~`];
  if (from > to) throw new Failure("input", "since is later than until.");
  return { tag: fold(tag).trim(), category: fold(category).trim(), from, to };
}
