/** Points in time as people type and read them. */
import { Failure } from "./failure.ts";
import { localTime } from "./local_time.ts";

const UNIT_MS: Readonly<Record<string, number>> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const AGO = /^(\d+(?:\.\d+)?) ?(s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?)$/;
const DATE = /^(\d{4}-\d\d-\d\d)([T ]\d\d:\d\d.*)?$/;

/** "10m" ago, or a date such as "2027-01-02 14:30", which is local time unless it names a zone. */
export function parseMoment(typed: string, now = Date.now()): number {
  const [, amount, unit = ""] = AGO.exec(typed.trim()) ?? [];
  if (amount !== undefined) return Math.max(0, now - Number(amount) * (UNIT_MS[unit.charAt(0)] ?? 0));
  const [, day, time = "T00:00"] = DATE.exec(typed.trim()) ?? [];
  const moment = Date.parse(`${day}T${time.slice(1)}`);
  if (day !== undefined && !Number.isNaN(moment)) return moment;
  throw new Failure(
    "input",
    `"${typed}" is not a time. Use 90s, 10m, 2h, 3d or a date like 2027-01-02T14:30.`,
  );
}

/** "2027-01-02 14:30:05", in local time. */
export function momentText(moment: number): string {
  return localTime(new Date(moment)).slice(0, 19).replace("T", " ");
}
