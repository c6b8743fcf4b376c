/** A request as the message of a client's form, which may show only a few lines. The substance comes first. */
import { basename, dirname, sep } from "node:path";
import { visibleLine } from "../base/wording.ts";
import { fitsIn, fitted, FORM_ROOM, readable, renderDiffs } from "./render.ts";
import type { ApprovalRequest, FileDiff, Preview } from "./request.ts";

/** What a host shows of a message in a terminal of 80 by 24. */
export interface Window {
  readonly lines: number;
  readonly columns: number;
}

export interface Layout {
  /** Left out for a host that we have not seen, which is taken to show what it is sent. */
  readonly window?: Window;
  readonly home: string;
  /** Completes "NOT ALL SHOWN: …". */
  readonly whereToRead: string;
}

export interface FormText {
  readonly message: string;
  /** Whether the person sees all that would be changed or run. */
  readonly complete: boolean;
}

const FOLDER = "Folder: ";
const NO_NEWLINE = "\\ No newline";
const LEAD_IN = 20;
const CONTINUED = "↪ ";
const MIN_FOLDER_COLUMNS = 16;

/** Errs on the wide side: from here on, scripts and emoji may take two columns. */
const columnsOf = (character: string): number => character < "\u1100" || "…↪⇥".includes(character) ? 1 : 2;

/** The longest start of `text` that fits. */
function start(text: string, columns: number): string {
  let end = 0;
  for (const character of text) {
    if ((columns -= columnsOf(character)) < 0) break;
    end += character.length;
  }
  return text.slice(0, end);
}

const clipped = (text: string, columns: number): string =>
  start(text, columns) === text ? text : `${start(text, columns - 1)}…`;

/** Stops once the window is overfull, so that a huge change costs no more than a small one. */
function wrapped(lines: readonly string[], { columns, lines: most }: Window): string[] {
  const rows: string[] = [];
  for (const line of lines) {
    for (let rest = line.replaceAll("\t", "⇥"); rows.length <= most;) {
      let row = start(rest, columns);
      const space = row.lastIndexOf(" ") + 1;
      if (row !== rest && space > columns / 2) row = row.slice(0, space);
      rows.push(row);
      if (row === rest) break;
      rest = CONTINUED + rest.slice(row.length);
    }
  }
  return rows;
}

export function withShortHome(text: string, home: string): string {
  return home.length > 1 ? text.replaceAll(` ${home}${sep}`, ` ~${sep}`) : text;
}

const isContext = (line: string): boolean => line === "" || line[0] === " " || line.startsWith("@@ -");

/** "Edit app.ts (+1 -1) in ~/app", or "Run a command in ~/app". A long folder loses its start. */
function headline({ title, diffs = [], details = [] }: Preview, { window, home }: Layout): string {
  const only = diffs.length === 1 && title.endsWith(` ${diffs[0]?.path}`) ? diffs[0]?.path : undefined;
  const count = (sign: string) =>
    diffs.reduce((sum, { patch }) => sum + patch.split("\n").filter((line) => line[0] === sign).length, 0);
  const size = diffs.length > 0 ? ` (+${count("+")} -${count("-")})` : "";
  const what = visibleLine((only ? title.slice(0, -only.length) + basename(only) : title) + size);
  const folder = only ? dirname(only) : details.find((line) => line.startsWith(FOLDER))?.slice(FOLDER.length);
  if (window === undefined) return folder ? `${what} in ${visibleLine(folder)}` : what;
  if (folder === undefined) return withShortHome(what, home);
  const short = withShortHome(` ${visibleLine(folder)}`, home).slice(1);
  const room = Math.max(MIN_FOLDER_COLUMNS, window.columns - `${what} in `.length);
  return `${what} in ${short.length > room ? `…${short.slice(1 - room).toWellFormed()}` : short}`;
}

/** One long line that replaces another, without the start and the end that they share. */
function aroundDifference(old: string, line: string): string[] {
  const most = Math.min(old.length, line.length);
  let [head, tail] = [1, 0];
  while (head < most && old[head] === line[head]) head++;
  while (head + tail < most && old.at(-1 - tail) === line.at(-1 - tail)) tail++;
  const [from, dropped] = [Math.max(1, head - LEAD_IN), Math.max(0, tail - LEAD_IN)];
  return [old, line].map((text) =>
    text[0] + (from > 1 ? "…" : "") + text.slice(from, text.length - dropped).toWellFormed() +
    (dropped > 0 ? "…" : "")
  );
}

/** Only the changed lines, without the indentation that all of them have. */
function changedLines({ patch }: FileDiff, { columns, lines: most }: Window): string[] {
  const all = readable(patch).split("\n");
  let changed = all.filter((line) => !isContext(line) && !line.startsWith(NO_NEWLINE));
  if (changed.length === 2 && changed[0]?.slice(1) === changed[1]?.slice(1)) {
    changed = all.filter((line) => !isContext(line));
  }
  // When they cannot all be shown, the removed lines must not crowd out the new ones.
  const [half, added] = [Math.floor(most / 2) - 1, changed.findIndex((line) => line[0] === "+")];
  if (changed.length >= most && added > half) {
    changed = [...changed.slice(0, half), ...changed.slice(added), ...changed.slice(half, added)];
  }
  changed = changed.slice(0, most + 1);
  let indent = /^.([ \t]*)/.exec(changed[0] ?? "")?.[1] ?? "";
  for (const line of changed) if (!line.startsWith(indent, 1)) indent = "";
  const lines = changed.map((line) => line[0] + line.slice(1 + indent.length));
  const [old = "", line = ""] = lines;
  const isLongPair = lines.length === 2 && old[0] === "-" && line[0] === "+" &&
    Math.max(old.length, line.length) > columns;
  return isLongPair ? aroundDifference(old, line) : lines;
}

const warningsOf = ({ warnings = [] }: Preview): string[] =>
  warnings.map((warning) => `WARNING: ${visibleLine(warning)}`);

function otherDetails({ details = [] }: Preview): string[] {
  const folder = details.findIndex((line) => line.startsWith(FOLDER));
  return details.filter((_, i) => i !== folder).map(visibleLine);
}

const bodyLines = ({ body }: Preview): string[] => body === undefined ? [] : readable(body).split("\n");

/** A command's details say how it will run. They get the lines that are left, and its warnings one line each. */
function inWindow(preview: Preview, isCommand: boolean, layout: Layout, window: Window): FormText {
  const { diffs = [] } = preview;
  const short = (line: string) => withShortHome(line, layout.home);
  const head = wrapped([headline(preview, layout)], window);
  const details = otherDetails(preview).map(short);
  const changes = diffs.slice(0, window.lines + 1).flatMap((diff) => [
    ...diffs.length > 1 ? [short(`--- ${visibleLine(diff.path)}`)] : [],
    ...changedLines(diff, window),
  ]);
  const substance = wrapped([...isCommand ? [] : details, ...bodyLines(preview), ...changes], window);
  const whole = wrapped(warningsOf(preview).map(short), window);
  const spare = window.lines - head.length - substance.length;
  const warnings = whole.length <= spare
    ? whole
    : warningsOf(preview).map((line) => clipped(short(line), window.columns));

  const complete = warnings.length <= spare;
  const notice = complete ? [] : [clipped(`NOT ALL SHOWN: ${layout.whereToRead}`, window.columns)];
  const shown = substance.slice(0, Math.max(1, window.lines - head.length - warnings.length - notice.length));
  const rows = isCommand
    ? [...notice, ...shown, ...complete ? [...head, ...warnings] : [...warnings, ...head]]
    : [...head.slice(0, 1), ...notice, ...head.slice(1), ...warnings, ...shown];
  const extra = isCommand ? details.toSorted((a, b) => b.length - a.length) : [];
  for (const line of extra) {
    const all = wrapped([line], window);
    rows.push(...rows.length + all.length <= window.lines ? all : [clipped(line, window.columns)]);
  }
  return { message: rows.slice(0, window.lines).join("\n"), complete };
}

/** The body is never cut: the end of a command matters as much as its start. */
function inFull(preview: Preview, isCommand: boolean, layout: Layout): FormText {
  const { diffs = [] } = preview;
  const complete = fitsIn(preview, FORM_ROOM);
  const [head, warnings, body] = [headline(preview, layout), warningsOf(preview), bodyLines(preview)];
  const details = fitted(otherDetails(preview), FORM_ROOM.details, FORM_ROOM);
  const notice = complete ? [] : [`NOT ALL SHOWN: ${layout.whereToRead}`];
  let changes = renderDiffs(diffs, FORM_ROOM).split("\n");
  const first = changes.findIndex((line, i) => i > 0 && !isContext(line));
  // One file's diff starts at its first changed line, and its full path follows.
  if (diffs.length === 1 && first > 0) {
    const line = Number(/^@@ -(\d+)/.exec(changes[1] ?? "")?.[1] ?? 1) + first - 2;
    // A document's diff names a place, such as a slide, in place of a line.
    const place = /^@@ ([^-].*) @@$/.exec(changes[1] ?? "")?.[1] ?? `line ${Math.max(1, line)}`;
    changes = [
      ...changes.slice(first),
      "",
      `From ${place} of ${changes[0]?.slice("--- ".length)}`,
    ];
  }
  const indented = body.map((line) => `    ${line}`);
  const rows = isCommand
    ? [...indented, head, ...notice, ...warnings, ...details]
    : [head, ...notice, ...warnings, ...details, ...indented, ...changes];
  return { message: rows.join("\n").trimEnd(), complete };
}

export function formText({ preview, operation }: ApprovalRequest, layout: Layout): FormText {
  const isCommand = operation === "execute" && preview.body !== undefined;
  return layout.window
    ? inWindow(preview, isCommand, layout, layout.window)
    : inFull(preview, isCommand, layout);
}
