/** Reads the syntax tree that PowerShell's own parser made of a command line. */
import {
  dynamic,
  literal,
  literalOrGlob,
  type Script,
  type SimpleCommand,
  type Step,
  type Word,
} from "./script.ts";

/** One node of the tree. `type` is its class without "Ast". */
export interface PowerShellNode {
  readonly type: string;
  readonly text: string;
  /** A constant's value, a variable's path, an operator, or the command that an alias stands for. */
  readonly value: string;
  readonly children: readonly PowerShellNode[];
}

export interface PowerShellTree {
  readonly errors: readonly string[];
  readonly root?: PowerShellNode;
}

/** Nodes that only arrange or compute what is inside them. */
const INERT = new Set([
  ...["ScriptBlock", "NamedBlock", "StatementBlock", "ScriptBlockExpression", "Pipeline", "PipelineChain"],
  ...["CommandExpression", "CommandParameter", "MergingRedirection", "IfStatement", "ExitStatement"],
  ...["ConstantExpression", "StringConstantExpression", "ExpandableStringExpression", "BinaryExpression"],
  ...["UnaryExpression", "ParenExpression", "SubExpression", "ArrayExpression", "ArrayLiteral", "Hashtable"],
  ...["IndexExpression", "MemberExpression", "TernaryExpression"],
]);
const IN_ORDER = new Set(["ScriptBlock", "NamedBlock"]);
const TEXT_METHOD =
  /^(ToString|ToUpper|ToLower|Trim(Start|End)?|Split|Substring|Contains|(Starts|Ends)With)$/i;
/** Variables that lead to the engine itself. */
const ENGINE = /^(ExecutionContext|Host|MyInvocation|PSCmdlet)$/i;

/** PowerShell loads what these name while it is still parsing, so they must not reach its parser. */
export function loadsWhileParsed(source: string): boolean {
  return /(^|[;\r\n{}(]|#>)[^\w'"$\r\n;{}(]*(using|configuration)\b|Import-DscResource/i
    .test(source.replaceAll("`", ""));
}

export function readPowerShell(source: string, { errors, root }: PowerShellTree): Script {
  const steps: Step[] = errors.map((why) => ({ type: "error", source, why }));
  if (/^\s*#requires/im.test(source)) steps.push({ type: "unknown", source, why: "#Requires loads modules" });
  const visit = (node: PowerShellNode, runs: SimpleCommand["runs"], piped: boolean): void => {
    steps.push(...stepsOf(node, runs, piped));
    const direct = IN_ORDER.has(node.type) || (node.type === "Pipeline" && node.children.length === 1);
    const repeats = node.type === "ScriptBlockExpression" ||
      /^(For|While|Do|Switch|Function)/.test(node.type);
    const inner = repeats || runs === "repeatedly" ? "repeatedly" : direct ? runs : "maybe";
    node.children.forEach((child, i) => visit(child, inner, node.type === "Pipeline" && i > 0));
  };
  if (root) visit(root, "once", false);
  return { dialect: "powershell", steps };
}

function stepsOf(node: PowerShellNode, runs: SimpleCommand["runs"], piped: boolean): Step[] {
  const { type, text: source, value, children: [first, second] } = node;
  const unknown = (why: string): Step[] => [{ type: "unknown", source, why }];
  switch (type) {
    case "Command": {
      const [name = dynamic(source), ...args] = node.children
        .filter((child) => !child.type.endsWith("Redirection")).flatMap(wordsOf);
      const command: Step = {
        type: "command",
        command: { source, name, args, runs, piped, aliasOf: value || undefined },
      };
      const unparsed = args.some(({ text }) => text === "--%");
      return unparsed ? [command, ...unknown("--% passes the rest on unparsed")] : [command];
    }
    case "AssignmentStatement":
    case "ForEachStatement": {
      if (first?.type !== "VariableExpression") return unknown("it assigns to more than a variable");
      const exported = /^env:/i.test(first.value);
      return [{ type: "assignment", source: first.text, name: first.value.replace(/^env:/i, ""), exported }];
    }
    case "VariableExpression":
      // ${C:\file} reads a file, and @name passes parameters that cannot be seen.
      return /^(env:)?[^:]+$/i.test(value) && !ENGINE.test(value) && !source.startsWith("@")
        ? []
        : unknown("it is more than a plain variable");
    case "InvokeMemberExpression":
      return value !== "Static" && second?.type === "StringConstantExpression" &&
          TEXT_METHOD.test(second.value)
        ? []
        : unknown("a method can do anything");
    case "FileRedirection": {
      if (first?.type === "VariableExpression" && first.value.toLowerCase() === "null") return [];
      const [target] = first ? wordsOf(first) : [];
      return target?.kind === "literal"
        ? [{ type: "redirect", source, target, writes: true }]
        : unknown("the target of the redirect is not a plain file name");
    }
  }
  // A conversion can run a constructor, a static member is code, and ++ can set a file's property.
  const acts = /^(As|Static|(Postfix)?(PlusPlus|MinusMinus)|Background)$/.test(value) &&
    !/Constant|Parameter/.test(type);
  return INERT.has(type) && !acts ? [] : unknown("its effect cannot be told from its text");
}

function wordsOf(node: PowerShellNode): Word[] {
  switch (node.type) {
    case "StringConstantExpression":
      // Windows PowerShell hands a quote on unescaped, so the program would see other arguments.
      return [/"|\s.*\\$/s.test(node.value) ? dynamic(node.text) : literalOrGlob(node.value)];
    case "ConstantExpression":
      return [literal(node.text)];
    case "CommandParameter":
      return [literal(`-${node.value}`), ...node.children.flatMap(wordsOf)];
    case "ArrayLiteral":
      return node.children.flatMap(wordsOf);
    case "ScriptBlockExpression":
      return [{ kind: "block", text: node.text, prefix: "" }];
    default:
      return [dynamic(node.text)];
  }
}
