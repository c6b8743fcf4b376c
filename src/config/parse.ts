/** Turns the text of a config file into a Config, or says which key is wrong, where, and how to mend it. */
import { closest, distance } from "fastest-levenshtein";
import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { Failure } from "../base/failure.ts";
import { isJsonObject } from "../base/json.ts";
import { complaint, Conformer, keyName, type StrayKey } from "./conform.ts";
import { type Config, configSchema } from "./schema.ts";
import { commands } from "./sections/commands.ts";
import { security } from "./sections/security.ts";

/** The Python server wrote these but never read them. */
const IGNORED_KEYS = ["$schema", "data_dir", "config_path"];

const SYNTAX_FIXES: Readonly<Record<string, string>> = {
  InvalidEscapeCharacter: "a backslash must be doubled (C:\\\\Users) or written as /",
  InvalidUnicode: "a backslash must be doubled (C:\\\\users) or written as /",
  InvalidSymbol: 'this is not JSON; put text in straight double quotes (")',
  CommaExpected: "a comma is missing before this",
  ColonExpected: "a colon is missing after the key",
  ValueExpected: "a value is missing",
  PropertyNameExpected: "a key in double quotes is missing",
  CloseBraceExpected: "a closing } is missing",
  CloseBracketExpected: "a closing ] is missing",
  UnexpectedEndOfString: "a closing quote is missing",
  EndOfFileExpected: "remove what follows the closing }",
};

export interface ParsedConfig {
  readonly config: Config;
  readonly warnings: readonly string[];
  /** A failure that points at a key of this file. */
  problem(path: readonly PropertyKey[], fix: string): Failure;
}

function nodeAt(node: Node, [key, ...rest]: readonly PropertyKey[]): Node {
  if (key === undefined) return node;
  const child = typeof key === "number" ? node.children?.[key] : node.children
    ?.findLast((property) =>
      String(property.children?.[0]?.value).toLowerCase() === String(key).toLowerCase()
    )
    ?.children?.[1];
  return child ? nodeAt(child, rest) : node;
}

/** JSON would keep only the last of two equal keys, which could drop a list of denied paths. */
function repeatedKey(node: Node): Node | undefined {
  const keys = node.type === "object" ? (node.children ?? []).map((property) => property.children?.[0]) : [];
  const isComment = (key: Node) => /^[_/#]/.test(key.value);
  return keys.find((key, i) =>
    key && !isComment(key) && keys.findIndex((other) => other?.value === key.value) < i
  ) ??
    node.children?.map(repeatedKey).find(Boolean);
}

/** A key that was surely meant as a real one. Ignoring it could leave open what the person meant to close. */
function strayFix({ path, valid }: StrayKey): string | undefined {
  const key = String(path.at(-1)).toLowerCase();
  if (valid.includes(key)) return "is given twice; keep one";
  if (key in security.shape) return "belongs inside security; move it there";
  if (key in commands.shape) return "belongs inside security.commands; move it there";
  if (key.includes(".")) return "has a dot in it; nest the keys as objects";
  const nearest = closest(key, valid);
  const near = nearest !== undefined && distance(key, nearest) <= (key.length > 6 ? 2 : 1);
  if (near) return `is not a key; did you mean ${nearest}?`;
  const restricts = /^[a-z]/.test(key) && /den(y|ied)|block|forbid|exclu|hid(e|den)|read_?only/.test(key);
  return restricts
    ? "is not a key; use security.paths_deny, security.paths_readonly or security.commands.deny"
    : undefined;
}

/** Whoever lists the commands that may run means that no others may. */
function keepWhitelist(written: unknown): void {
  const lists = isJsonObject(written) && isJsonObject(written.security) && written.security.commands;
  if (isJsonObject(lists) && "allow_prefix" in lists) {
    Object.assign(lists, { unlisted: lists.unlisted ?? "refuse" });
  }
}

export function parseConfig(text: string, file: string): ParsedConfig {
  const at = (offset: number, message: string) => {
    const lines = text.slice(0, offset).split("\n");
    return new Failure("config", `${file}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}: ${message}`);
  };
  if (text.trim() === "") throw at(0, "the file is empty. Delete it, or run `personal-mcp init`.");
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  if (errors[0] || !tree) {
    const code = errors[0] ? printParseErrorCode(errors[0].error) : "ValueExpected";
    throw at(errors[0]?.offset ?? 0, `${SYNTAX_FIXES[code] ?? "this is not valid JSON"}.`);
  }
  const repeated = repeatedKey(tree);
  if (repeated) throw at(repeated.offset, `${repeated.value} is given twice; merge the two into one.`);

  const problem = (path: readonly PropertyKey[], fix: string) =>
    at(nodeAt(tree, path).offset, `${keyName(path) || "the config"} ${fix}${/[.?]$/.test(fix) ? "" : "."}`);
  const conformer = new Conformer();
  const written = conformer.conform(configSchema, getNodeValue(tree));
  keepWhitelist(written);
  const result = configSchema.safeParse(written, { error: complaint });
  const strays = conformer.strays.filter(({ path }) => !IGNORED_KEYS.includes(keyName(path)));
  for (const stray of strays) {
    const fix = strayFix(stray);
    if (fix !== undefined) throw problem(stray.path, fix);
  }
  const [issue] = result.error?.issues ?? [];
  if (!result.success) throw problem(issue?.path ?? [], issue?.message ?? "is not valid");
  const warnings = strays.map(({ path }) => `${file}: ${keyName(path)} is not a key and was ignored.`);
  return { config: result.data, warnings, problem };
}
