/** A preview as plain text, for dialogs, forms, terminals and dry runs. */
import { counted, visibleLine, visibleText } from "../base/wording.ts";
import type { ApprovalRequest, Decision, FileDiff, Preview } from "./request.ts";

export interface Room {
  readonly details: number;
  readonly diffLines: number;
  readonly lineLength: number;
}

const ALL_THE_ROOM: Room = { details: Infinity, diffLines: Infinity, lineLength: Infinity };
/** A client's form may not scroll. */
export const FORM_ROOM: Room = { details: 12, diffLines: 60, lineLength: 300 };
export const DIALOG_ROOM: Room = { details: 200, diffLines: 2000, lineLength: 2000 };

const SEE_ALL = "`personal-mcp approve` and `personal-mcp console` show all";
const LEAD_IN = 60;

export function fitted(lines: readonly string[], most: number, { lineLength }: Room): string[] {
  const shown = lines.slice(0, most).map((line) =>
    line.length > lineLength
      ? `${line.slice(0, lineLength).toWellFormed()}… (${
        counted(line.length - lineLength, "more character")
      }; ${SEE_ALL})`
      : line
  );
  return lines.length > most
    ? [...shown, `… ${counted(lines.length - most, "more line")}; ${SEE_ALL}.`]
    : shown;
}

export const readable = (text: string): string =>
  visibleText(text.replaceAll("\r\n", "\n").replace(/\n$/, ""));

/** When one long line replaces another, drop their common start so that the difference stays visible. */
function fromFirstDifference(lines: readonly string[], { lineLength }: Room): string[] {
  const shown = [...lines];
  let removed: number[] = [];
  lines.forEach((line, i) => {
    if (line[0] === "-" && !line.startsWith("--- ")) return void removed.push(i);
    const at = line[0] === "+" ? removed.shift() : undefined;
    if (line[0] !== "+" && line[0] !== "\\") removed = [];
    if (at === undefined || line.length <= lineLength) return;
    const old = lines[at] ?? "";
    let same = 1;
    while (same < line.length && line[same] === old[same]) same++;
    if (same <= lineLength / 2) return;
    for (const [index, text] of [[at, old], [i, line]] as const) {
      shown[index] = `${text[0]}…${text.slice(same - LEAD_IN).toWellFormed()}`;
    }
  });
  return shown;
}

function diffLines(diffs: readonly FileDiff[], room: Room): string[] {
  const lines = diffs.flatMap((
    { path, patch },
  ) => [`--- ${visibleLine(path)}`, ...readable(patch).split("\n")]);
  return fromFirstDifference(lines, room);
}

export function renderDiffs(diffs: readonly FileDiff[], room: Room): string {
  return fitted(diffLines(diffs, room), room.diffLines, room).join("\n");
}

/** Whether nothing but unchanged text is left out. */
export function fitsIn({ details = [], diffs = [] }: Preview, room: Room): boolean {
  const lines = diffLines(diffs, room);
  return details.length <= room.details && lines.length <= room.diffLines &&
    [...details, ...lines].every((line) => line.length <= room.lineLength || line[0] === " ");
}

/** The body is never cut: the end of a command matters as much as its start. */
export function renderPreview(
  { title, details = [], warnings = [], body, diffs = [] }: Preview,
  room: Room = ALL_THE_ROOM,
): string {
  return [
    [visibleLine(title), ...fitted(details.map(visibleLine), room.details, room)].join("\n"),
    warnings.map((warning) => `WARNING: ${visibleLine(warning)}`).join("\n"),
    body !== undefined && readable(body).replace(/^/gm, "    "),
    renderDiffs(diffs, room),
  ].filter(Boolean).join("\n\n");
}

/** What choosing `decision` means for this request. */
export function meaningOf(decision: Decision, request: ApprovalRequest): string {
  if (decision === "deny") return "change nothing";
  if (decision === "once") return request.standing ? "allow one change there" : "allow exactly this";
  const label = visibleLine(request.session?.label ?? "");
  // Not "until you quit": some hosts keep the server running.
  return `allow ${label} for up to ${counted(request.sessionMinutes, "minute")}`;
}
