/** KDE's dialog program. The text of its menu neither wraps nor scrolls, so a long text gets a second window. */

const COLUMNS = 90;
/** With the choices, this fits a screen that is 700 pixels high. */
const MAX_ROWS = 16;
export const READ_ALL = "Read all of it";

/** kdialog reads text as markup, and a backslash as an escape. */
function markup(lines: readonly string[]): string {
  const escaped = lines.map((line) =>
    line.replace(/[<>&"\\]/g, (character) => `&#${character.charCodeAt(0)};`)
  );
  return `<pre align="left" style="white-space: pre-wrap">${escaped.join("<br>")}</pre>`;
}

function firstRows(text: string): string[] {
  // Errs on the wide side: beyond Latin, Greek and Cyrillic a character may take two columns.
  const rowsOf = (line: string) =>
    line.match(new RegExp(`.{1,${/[\u1100-\uffff]/.test(line) ? COLUMNS / 2 : COLUMNS}}`, "gsu")) ?? [""];
  return text.slice(0, 2 * COLUMNS * (MAX_ROWS + 1)).replaceAll("\t", "    ").split("\n").flatMap(rowsOf);
}

/** The arguments of a menu that prints the chosen label. The first choice is the default. */
export function kdialogMenu(
  title: string,
  text: string,
  [safe = "", ...others]: readonly string[],
): string[] {
  const rows = firstRows(text);
  const fits = rows.length <= MAX_ROWS;
  const shown = fits ? rows : [...rows.slice(0, MAX_ROWS - 2), "", `NOT ALL SHOWN: choose "${READ_ALL}".`];
  const choices = [safe, ...fits ? [] : [READ_ALL], ...others].flatMap((label) => [label, label]);
  return ["--title", title, "--default", safe, "--menu", markup(shown), ...choices];
}

/** A window that wraps and scrolls, and has no choices. */
export function kdialogViewer(title: string, text: string): { args: string[]; input: string } {
  return { args: ["--title", title, "--textbox", "-", "860", "520"], input: `${markup(text.split("\n"))}\n` };
}
