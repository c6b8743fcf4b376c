/** Judges SQL by its syntax tree, in PostgreSQL's grammar. Loaded on first use. */
import { astVisitor, type Expr, parse, type QNameAliased, type Statement } from "pgsql-ast-parser";
import { TimeLimit } from "../../../base/time_limit.ts";

/** The grammar takes more than linear time on some input. */
const PARSE_TIMEOUT_MS = 2000;
const WRITING_WORD = /\b(insert|update|delete|merge|truncate|drop|alter|grant|revoke|into)\b|;\s*\S/i;
/** A string or comment of nothing but words, which no dialect can read as a statement. */
const PLAIN_WORDS = /^('[\w %.,:-]*'|--[\w .,]*)$/;
/** Matches every string and comment, or the text between two strings would be taken for a string. */
const STRING_OR_COMMENT = /'[^']*'|--.*/g;

function statementsOf(sql: string): Statement[] | undefined {
  // Dialects disagree on where a string with \' ends, and on whether /*! … */ is a comment.
  if (/\\'|\/\*!/.test(sql)) return undefined;
  const positional = sql.replace(/(?<![:\w\\]):\w+/g, () => " $1 ");
  try {
    return new TimeLimit().run(
      PARSE_TIMEOUT_MS,
      () => parse(positional),
      () => new Error("Too slow to parse."),
    );
  } catch {
    return undefined;
  }
}

interface Scope {
  readonly table: QNameAliased;
  /** In a subquery, a column without a qualifier is the subquery's own. */
  readonly correlated?: boolean;
  /** Within an OR, two ranges or negations can add up to every row, so only matches count. */
  readonly exact?: boolean;
}

const MATCHES = ["=", "IN", "LIKE", "ILIKE"];
const ARITHMETIC = ["+", "-", "*", "/", "%", "||", "AT TIME ZONE"];

/** The table's own columns in a value. Undefined if it holds a condition, which could be true of every row. */
function ownColumns(value: Expr, { table, correlated }: Scope): Set<string> | undefined {
  const columns = new Set<string>();
  let plain = true;
  const condition = () => void (plain = false);
  astVisitor((visit) => ({
    ref(ref) {
      if (ref.table ? ref.table.name === (table.alias ?? table.name) : !correlated) columns.add(ref.name);
    },
    binary: (inner) => ARITHMETIC.includes(inner.op) ? visit.super().binary(inner) : condition(),
    unary: (inner) => ARITHMETIC.includes(inner.op) ? visit.super().unary(inner) : condition(),
    ternary: condition,
    case: condition,
    selection: () => {},
  })).expr(value);
  return plain ? columns : undefined;
}

/** Whether a comparison uses a column of the table, and compares no column with itself. */
function compares(scope: Scope, ...sides: Expr[]): boolean {
  const each = sides.map((side) => ownColumns(side, scope));
  const columns = each.flatMap((found) => [...found ?? []]);
  return !each.includes(undefined) && columns.length > 0 && new Set(columns).size === columns.length;
}

const PATTERN_OPERATORS = ["LIKE", "ILIKE", "~", "~*"];
/** Stands for a parameter's or a column's text, which is taken to be more than wildcards. */
const SOME_TEXT = "text";
const KEEPS_WILDCARDS = ["concat", "lower", "upper", "unaccent"];

/** The text of a pattern, however it is put together. A part that cannot be told is given as `unknown`. */
function patternText(value: Expr, unknown: string): string {
  const joined = (parts: readonly Expr[]) => parts.map((part) => patternText(part, unknown)).join("");
  switch (value.type) {
    case "string":
      return value.value;
    case "null":
      return "";
    case "parameter":
    case "ref":
    case "integer":
      return SOME_TEXT;
    case "cast":
      return patternText(value.operand, unknown);
    case "binary":
      return value.op === "||" ? joined([value.left, value.right]) : unknown;
    case "call":
      if (value.function.name === "trim" && value.args.length === 1) return joined(value.args).trim();
      return KEEPS_WILDCARDS.includes(value.function.name) ? joined(value.args) : unknown;
    default:
      return unknown;
  }
}

/** Whether a pattern clearly leaves out some text: it asks for a literal character, or for a fixed length. */
function isSelective(pattern: Expr, op: string): boolean {
  const list = argumentOf(pattern, "any") ?? pattern;
  if (list.type === "array") return list.expressions.every((each) => isSelective(each, op));
  const isLike = op.endsWith("LIKE");
  const text = patternText(list, isLike ? "%" : "|");
  if (isLike) return !(text.includes("%") && /^[%_]*$/.test(text));
  // A regular expression must have a plain word that no alternative, group or quantifier makes optional.
  return !/[|(]/.test(text) &&
    /[\p{L}\p{N}@/-](?![*?{])/u.test(
      text.replace(/\\.|\[.*\]|\{.*\}/g, (part) => part[0] === "{" ? "*" : "."),
    );
}

function narrows(condition: Expr | null | undefined, scope: Scope): boolean {
  const { table, exact } = scope;
  switch (condition?.type) {
    case "binary": {
      const { op, left, right } = condition;
      if (op === "AND") return narrows(left, scope) || narrows(right, scope);
      if (op === "OR") return [left, right].every((side) => narrows(side, { ...scope, exact: true }));
      if (exact && !MATCHES.includes(op)) return false;
      if (PATTERN_OPERATORS.includes(op) && !isSelective(right, op)) return false;
      const set = op === "IN" ? right : argumentOf(right, "any");
      if (set === undefined || !readsTable(set, table.name)) return compares(scope, left, right);
      // A subquery on the same table matches every row, unless its own WHERE restricts it.
      if (set.type !== "select") return false;
      const same = set.from?.find((from) => from.type === "table" && from.name.name === table.name);
      return compares(scope, left) && same?.type === "table" &&
        narrows(set.where, { table: same.name, exact });
    }
    case "ternary":
      return !exact && compares(scope, condition.value, condition.lo, condition.hi);
    case "unary": {
      const { op, operand } = condition;
      if (exact && op !== "IS NULL") return false;
      return (operand.type === "ref" || (op === "NOT" && argumentOf(operand, "exists") !== undefined)) &&
        narrows(operand, { ...scope, exact: false });
    }
    case "call": {
      const inner = argumentOf(condition, "exists");
      return inner?.type === "select" &&
        narrows(inner.where, { ...scope, correlated: true });
    }
    case "ref":
      return !exact && compares(scope, condition);
    default:
      return false;
  }
}

function argumentOf(expression: Expr, name: string): Expr | undefined {
  return expression.type === "call" && expression.function.name === name ? expression.args[0] : undefined;
}

function readsTable(expression: Expr, name: string): boolean {
  let found = false;
  astVisitor(() => ({ tableRef: (table) => void (found ||= table.name === name) })).expr(expression);
  return found;
}

function dangersOf(statement: Statement): string[] {
  const verb = statement.type.toUpperCase();
  switch (statement.type) {
    case "update":
    case "delete": {
      const table = statement.type === "update" ? statement.table : statement.from;
      return narrows(statement.where, { table }) ? [] : [`${verb} has no WHERE that clearly narrows it`];
    }
    case "with":
      return onlyReads(statement.in) && !onlyReads(statement) ? [] : dangersOf(statement.in);
    case "alter table":
      return statement.changes.some(({ type, ...change }) =>
          /drop/.test(type + ("alter" in change ? change.alter.type : ""))
        )
        ? ["ALTER TABLE drops something"]
        : [];
    case "insert":
    case "create table":
    case "create index":
    case "begin":
    case "start transaction":
    case "commit":
      return [];
    default:
      return [
        /^(drop|truncate)/.test(statement.type)
          ? `${verb} destroys data`
          : `what this ${verb} changes cannot be told`,
      ];
  }
}

function onlyReads(statement: Statement): boolean {
  if (statement.type === "with") {
    return statement.bind.every((bound) => onlyReads(bound.statement)) && onlyReads(statement.in);
  }
  return ["select", "union", "union all", "values"].includes(statement.type) ||
    (statement.type === "with recursive" && onlyReads(statement.in));
}

/** Why a database modification could change a whole table. SQL that does not parse is always reported. */
export function sqlDangers(sql: string): string[] {
  const statements = statementsOf(sql);
  if (!statements?.length) return ["it cannot be parsed, so its reach is unknown"];
  const dangers = statements.flatMap(dangersOf);
  // A WITH can hold a write at any depth.
  const visitor = astVisitor((visit) => ({
    update: (inner) => (dangers.push(...dangersOf(inner)), visit.super().update(inner)),
    delete: (inner) => (dangers.push(...dangersOf(inner)), visit.super().delete(inner)),
  }));
  for (const statement of statements) {
    if (["insert", "with"].includes(statement.type)) visitor.statement(statement);
  }
  return [...new Set(dangers)];
}

/** Whether SQL that is meant to read could write. Other dialects pass as long as no word in them writes. */
export function mayWrite(sql: string): boolean {
  const code = sql.replace(STRING_OR_COMMENT, (text) => PLAIN_WORDS.test(text) ? " " : text);
  if (!WRITING_WORD.test(code)) return false;
  const [statement, ...more] = statementsOf(sql) ?? [];
  if (statement === undefined || more.length > 0 || !onlyReads(statement)) return true;
  let writes = false;
  const found = () => void (writes = true);
  astVisitor(() => ({ insert: found, update: found, delete: found })).statement(statement);
  return writes;
}
