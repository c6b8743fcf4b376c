/** Reads bash, and the part of other POSIX shells that means the same in all of them. */
import { forEachChild, parse } from "unbash";
import type * as Bash from "unbash";
import {
  dynamic,
  hasControlCharacters,
  literal,
  type Script,
  type SimpleCommand,
  type Step,
  type Word,
} from "./script.ts";

type Runs = SimpleCommand["runs"];

const MAX_DEPTH = 100;
const LOOPS = new Set(["For", "While", "Select", "ArithmeticFor", "Function"]);
/** Nodes that only arrange what is inside them, in every POSIX shell. */
const PORTABLE = new Set([
  ...["Script", "Statement", "AndOr", "Pipeline", "Command", "Redirect", "FileDescriptor", "Word", "Literal"],
  ...["SingleQuoted", "DoubleQuoted", "Glob", "SimpleExpansion", "CommandExpansion", "Assignment"],
]);
/** And those that do so in bash. Any other node makes the line one that is not understood. */
const BASH_ONLY = new Set([
  ...[
    "CompoundList",
    "Subshell",
    "BraceGroup",
    "Redirected",
    "If",
    "Elif",
    "For",
    "While",
    "Case",
    "CaseItem",
  ],
  ...["Negation", "Time", "HereString", "HereDoc", "HereDocDelimiter", "HereDocBody", "AnsiCQuoted"],
  ...["BraceExpansion", "ProcessSubstitution", "ParameterExpansion", "Default", "Remove", "Replace"],
  ...["CaseModification", "TestCommand", "TestUnary", "TestBinary", "TestLogical", "TestNot", "TestGroup"],
  "ArithmeticExpansion",
]);
const PLAIN_ARITHMETIC = /^\$\(\([\d\s+*/%()-]*\)\)$/;
const TEXT_TESTS = new Set(["=", "==", "!=", "<", ">", "-n", "-z"]);
const FILE_TEST = /^-[defhrswxL]$/;

export function parsePosix(source: string, dialect: "bash" | "posix"): Script {
  const reader = new Reader(dialect);
  if (hasControlCharacters(source)) reader.unknown(source, "it has control characters");
  // fish reads escapes inside single quotes, so even where a quotation ends is not agreed on.
  if (dialect === "posix" && /\\['\\]/.test(source)) reader.unknown(source, "shells differ on its quoting");
  reader.visit(parse(source), { source, runs: "once", depth: 0, substituted: false });
  return { dialect, steps: reader.steps };
}

interface Place {
  readonly source: string;
  readonly runs: Runs;
  readonly depth: number;
  readonly substituted: boolean;
  readonly background?: boolean;
}

class Reader {
  readonly steps: Step[] = [];

  constructor(private readonly dialect: "bash" | "posix") {}

  unknown(source: string, why: string): void {
    this.steps.push({ type: "unknown", source, why });
  }

  visit(node: Bash.SyntaxNode, outer: Place): void {
    const place = node.type === "Script" ? { ...outer, source: node.source ?? outer.source } : outer;
    const text = place.source.slice(node.pos, node.end);
    if (place.depth > MAX_DEPTH) {
      return void this.steps.push({ type: "error", source: text, why: "it is nested too deeply" });
    }
    const doubt = this.#doubt(node, text, place);
    if (doubt !== undefined) this.unknown(text, doubt);
    this.#record(node, text, place);
    if (node.type === "ArithmeticExpansion" && doubt === undefined) return;
    const substituted = place.substituted || node.type === "CommandExpansion" ||
      node.type === "ProcessSubstitution";
    const background = place.background || (node.type === "Statement" && Boolean(node.background));
    forEachChild(node, (child) => {
      const runs = howOften(node, child, place.runs);
      this.visit(child, { source: place.source, runs, depth: place.depth + 1, substituted, background });
    });
  }

  #record(node: Bash.SyntaxNode, source: string, { runs, background, source: whole }: Place): void {
    const assign = (name: string, text: string, exported: boolean) =>
      this.steps.push({ type: "assignment", source: text, name, exported });
    if (node.type === "Script") {
      for (const { message } of node.errors ?? []) this.steps.push({ type: "error", source, why: message });
    } else if (node.type === "For") {
      assign(node.name.text, `for ${node.name.text}`, false);
    } else if (node.type === "Redirect") {
      this.#redirect(node, source);
    } else if (node.type === "TestUnary" && FILE_TEST.test(node.operator)) {
      const args = [literal(node.operator), wordOf(node.operand)];
      this.steps.push({ type: "command", command: { source, name: literal("test"), args, runs } });
    } else if (node.type === "Command") {
      for (const item of node.prefix) {
        if (item.type === "Assignment") assign(item.name, item.text, node.name !== undefined);
      }
      if (node.name === undefined) return;
      // The parser passes over a stray bracket after a command's name.
      if (/^([ \t]|\\\n)*\(/.test(whole.slice(node.name.end))) {
        this.steps.push({ type: "error", source, why: "unexpected token '('" });
      }
      const args = node.args.map((arg) =>
        arg.type === "Word" ? wordOf(arg) : dynamic(arg.text, `${arg.name}=`)
      );
      this.steps.push({
        type: "command",
        command: { source, name: wordOf(node.name), args, runs, background },
      });
    }
  }

  #redirect({ operator, target }: Bash.Redirect, source: string): void {
    if (target === undefined) return void this.steps.push({ type: "error", source, why: "it has no target" });
    const word = wordOf(target);
    const harmless = operator.endsWith("&") ? /^(\d|-)$/ : /^\/dev\/(null|stdout|stderr)$/;
    if (word.kind === "literal" && harmless.test(word.text)) return;
    // bash turns /dev/tcp/HOST/PORT into a connection, and an expansion could spell that.
    if (word.kind !== "literal" || /^\/dev\/(tcp|udp)\//.test(word.text)) {
      this.unknown(source, "the target of the redirect is not a plain file name");
    } else this.steps.push({ type: "redirect", source, target: word, writes: operator !== "<" });
  }

  /** Why a node could do more than the commands in it say. */
  #doubt(node: Bash.SyntaxNode, text: string, { source, substituted }: Place): string | undefined {
    const portable = this.dialect === "posix";
    if (!PORTABLE.has(node.type) && (portable || !BASH_ONLY.has(node.type))) {
      return portable ? "shells differ on what it means" : "its effect cannot be told from its text";
    }
    // Arithmetic, subscripts and indirection all evaluate a variable's value as code.
    const evaluates = "it evaluates text as code";
    switch (node.type) {
      case "ArithmeticExpansion":
        return PLAIN_ARITHMETIC.test(text) ? undefined : evaluates;
      case "ParameterExpansion":
        return node.prefix === "!" || node.index || !/^(\w+|[@*#?$!-])$/.test(node.parameter)
          ? evaluates
          : undefined;
      case "Default":
        return node.operator.endsWith("=") ? "it assigns a variable" : nestedQuoting(text);
      case "Remove":
      case "Replace":
      case "CaseModification":
        return nestedQuoting(text);
      case "Assignment":
        return node.index ? evaluates : undefined;
      case "TestUnary":
      case "TestBinary":
        return TEXT_TESTS.has(node.operator) || FILE_TEST.test(node.operator) ? undefined : evaluates;
      case "HereDoc":
        return substituted && /['"`()\\#]/.test(node.body.text)
          ? "versions of bash end it in different places"
          : undefined;
      case "HereDocBody":
        return text.includes("\\\n") ? "a continued line could hide where it ends" : undefined;
      case "CommandExpansion":
        if (!node.script || !/^(\$\(|`)/.test(text)) return evaluates;
        return text.startsWith("`") && (portable || text.includes("\\")) ? "shells differ on it" : undefined;
      case "SimpleExpansion":
        return portable && /[[:]/.test(source.charAt(node.end)) ? evaluates : undefined;
      case "Redirect":
        return portable && node.operator.startsWith("&") ? "sh reads it as two commands" : undefined;
      case "Word":
        return node.parts ? undefined : unreadSyntax(node.text, portable);
      case "Literal":
        return unreadSyntax(node.text, portable);
    }
  }
}

/** Inside `${…}`, whether a quote quotes depends on what surrounds it and on the version of bash. */
function nestedQuoting(text: string): string | undefined {
  return /['`\\(]|\$\[/.test(text) ? "versions of bash read it differently" : undefined;
}

/** Text that the parser took as it stands, although a shell might expand it. */
function unreadSyntax(text: string, portable: boolean): string | undefined {
  const bare = text.replaceAll(/\\[^\n]|\\\n/g, (escape) => escape === "\\\n" ? "" : "_");
  return /`|\$[[({]/.test(bare) || (portable && /\$[~=^+#]|^=\w/.test(bare)) || /\$\\\n/.test(text)
    ? "a shell could expand it"
    : undefined;
}

function howOften(parent: Bash.SyntaxNode, child: Bash.SyntaxNode, runs: Runs): Runs {
  if (runs === "repeatedly" || LOOPS.has(parent.type)) return "repeatedly";
  if (parent.type === "Script" || (parent.type === "Statement" && !parent.background)) return runs;
  return parent.type === "AndOr" && parent.commands[0] === child ? runs : "maybe";
}

function wordOf(word: Bash.Word): Word {
  const parts = word.parts ?? [];
  const pieces = parts.flatMap((part): readonly Bash.WordPart[] =>
    part.type === "DoubleQuoted" ? part.parts : [part]
  );
  // Only a bare ~ or ~/ is sure to be the home, and only then may a path check take it to be.
  if (word.value.startsWith("~") && !/^~($|\/)/.test(word.text)) return dynamic(word.text);
  if (parts.length === 1 && parts[0]?.type === "ProcessSubstitution") return dynamic(word.text, "/dev/fd/");
  const isFixed = (part: Bash.WordPart) => part.type === "Literal" || part.type === "SingleQuoted";
  const firstOpen = pieces.findIndex((part) => !isFixed(part));
  if (firstOpen < 0) return literal(word.value);
  const prefix = pieces.slice(0, firstOpen).map((part) => "value" in part ? part.value : "").join("");
  if (pieces.every((part) => isFixed(part) || part.type === "Glob")) {
    return { kind: "glob", text: word.value, prefix };
  }
  const splits = /\$\{?[@*]/.test(word.text) ||
    parts.some((part) => !isFixed(part) && !["DoubleQuoted", "Glob", "BraceExpansion"].includes(part.type));
  return dynamic(word.text, splits ? "" : prefix);
}
