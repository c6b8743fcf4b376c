/** The wall clock as "2027-01-02T08:30:00.123", without a zone, which is how journals and logs show it. */
export function localTime(at = new Date()): string {
  return new Date(at.getTime() - at.getTimezoneOffset() * 60_000).toISOString().slice(0, -1);
}

/** Such a time as "2027-01-02 08:30". */
export function toTheMinute(time: string): string {
  return time.slice(0, 16).replace("T", " ");
}
