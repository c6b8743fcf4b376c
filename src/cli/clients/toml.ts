/** Edits a TOML table statement by statement, so that all other lines and comments stay as they were. */
import { isDeepStrictEqual } from "node:util";
import { parse, stringify, TomlError } from "smol-toml";
import { Failure } from "../../base/failure.ts";
import { isJsonObject } from "../../base/json.ts";

type Table = Record<string, unknown>;

interface Statement {
  readonly text: string;
  readonly isHeader: boolean;
  /** The full key that it defines. Empty for a comment or a blank line. */
  readonly path: readonly string[];
}

export function parseToml(text: string, file: string): Table {
  try {
    return structuredClone(parse(text, { integersAsBigInt: "asNeeded" }));
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // Its message quotes the lines around the fault, which may hold a token.
    throw new Failure(
      "config",
      `${file} is not valid TOML (line ${error.line}). Fix it first; nothing was changed.`,
    );
  }
}

/** Makes `[section.name]` hold just `table`, or removes it. */
export function withTomlTable(
  { text, path: file }: { readonly text: string; readonly path: string },
  [section, name]: readonly [string, string],
  table: Table | undefined,
): string {
  const before = parseToml(text, file);
  const old: Table = Object(Object(before[section])[name]);
  const differs = (key: string) => !isDeepStrictEqual(old[key], table?.[key]);
  const isOurs = ({ path }: Statement) => path[0] === section && path[1] === name;
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const added = Object.entries(table ?? {}).filter(([key]) => differs(key))
    .flatMap(([key, value]) => assignments(key, value)).map((line) => line + eol).join("");

  const kept = statementsOf(text).filter((statement) =>
    !isOurs(statement) || (table && (statement.path[2] === undefined || !differs(statement.path[2])))
  );
  const header = kept.find((statement) =>
    statement.isHeader && isOurs(statement) && statement.path.length === 2
  );
  let result = kept.map((statement) =>
    statement === header ? statement.text.trimEnd() + eol + added : statement.text
  ).join("");
  if (table && !header) {
    result = `${result && result.trimEnd() + eol + eol}[${section}.${name}]${eol}${added}`;
  }
  if (!table) result = result && result.trimEnd() + eol;

  const outcome = (document: Table, entry: unknown) => ({
    ...document,
    [section]: { ...Object(document[section]), [name]: entry },
  });
  const after = tryParse(result) ?? {};
  if (isDeepStrictEqual(outcome(after, Object(after[section])[name]), outcome(before, table))) return result;
  throw new Failure(
    "config",
    `${file} has ${section} in an inline form. Write it as [${section}.NAME] tables first; nothing was changed.`,
  );
}

/** Dotted keys, because a sub-table's header would capture the lines after it. */
function assignments(key: string, value: unknown): string[] {
  if (value?.constructor !== Object) return [stringify({ [key]: value }).trim()];
  return Object.entries(value).flatMap(([inner, item]) => assignments(inner, item)).map((line) =>
    `${key}.${line}`
  );
}

function statementsOf(text: string): Statement[] {
  const statements: Statement[] = [];
  let table: string[] = [];
  let pending = "";
  for (const line of text.split(/(?<=\n)/)) {
    pending += line;
    // Lines inside a multi-line string or list are not TOML until it closes.
    const parsed = tryParse(pending);
    if (!parsed) continue;
    const keys = keysDownTo(parsed);
    const isHeader = pending.trimStart().startsWith("[");
    if (isHeader) table = keys;
    const path = isHeader || keys.length === 0 ? keys : [...table, ...keys];
    statements.push({ text: pending, isHeader, path });
    pending = "";
  }
  return statements;
}

function keysDownTo(value: unknown): string[] {
  const [only, ...others] = isJsonObject(value) ? Object.entries(value) : [];
  return only && others.length === 0 ? [only[0], ...keysDownTo(only[1])] : [];
}

/** Undefined if `text` is not valid TOML. */
function tryParse(text: string): Table | undefined {
  try {
    return parseToml(text, "");
  } catch {
    return undefined;
  }
}
