/** What PowerShell's inspection cmdlets read. Their parameters may be abbreviated, in any case. */
import { isFlag } from "./arguments.ts";
import { type Inspection, READS_NOTHING } from "./reading.ts";
import type { SimpleCommand, Word } from "./script.ts";

const NAMES = new Set(["get-childitem", "get-item", "test-path", "resolve-path"]);
const CONTENTS = new Set(["get-content", "select-string"]);
/** These run a script block that they are given, so each must be in plain sight. */
const EVALUATING = /^((select|where|sort|group|measure)-object|format-(table|list))$/;
const PRINTING = /^(get-(location|date)|write-(output|host)|out-string|convert(to|from)-json|start-sleep)$/;
/** Another provider, such as the registry or the functions, or a file's alternate stream. */
const NOT_A_FILE = /^(?![a-z]:[\\/][^:]*$).*:/is;
const VARIABLE_PARAMETERS = ["outvariable", "pipelinevariable", "errorvariable", "warningvariable"]
  .concat("informationvariable");

const abbreviates = ({ text }: Word, name: string, least: number): boolean =>
  text.length > least && `-${name}`.startsWith(text.toLowerCase());

export function inspectCmdlet(cmdlet: string, { args, piped }: SimpleCommand): Inspection | undefined {
  const known = NAMES.has(cmdlet) || CONTENTS.has(cmdlet) || EVALUATING.test(cmdlet) ||
    PRINTING.test(cmdlet) ||
    cmdlet === "foreach-object" || cmdlet === "set-location";
  if (!known) return undefined;
  const assigns = args.find((word) =>
    /^-[opewi]v$/i.test(word.text) || VARIABLE_PARAMETERS.some((name) => abbreviates(word, name, 2))
  );
  if (assigns) return { objection: `${assigns.text} assigns a variable` };
  const values = args.filter((word) => !isFlag(word));

  if (cmdlet === "foreach-object") {
    const plain = args.every((word) => word.kind === "block" || /^-(begin|process|end)$/i.test(word.text));
    return plain ? READS_NOTHING : { objection: "it can call a method by name; give it a { block }" };
  }
  if (EVALUATING.test(cmdlet)) {
    const hidden = values.find(({ kind, text }) => kind === "dynamic" && !text.startsWith("@{"));
    return hidden ? { objection: `${hidden.text} could be a script block` } : READS_NOTHING;
  }
  if (PRINTING.test(cmdlet)) return READS_NOTHING;

  const provider = values.find(({ kind, text }) =>
    kind !== "dynamic" && kind !== "block" && NOT_A_FILE.test(text)
  );
  if (provider && cmdlet !== "select-string") return { objection: `${provider.text} is not a file's path` };
  if (cmdlet === "set-location") {
    const [target] = values;
    const plain = !piped && values.length === 1 && target?.kind === "literal" && !/^[-+]$/.test(target.text);
    return { ...READS_NOTHING, enters: plain ? target.text : null };
  }
  // Which of its arguments is the pattern depends on parameter binding, so none is taken for a path.
  if (cmdlet === "select-string") return { shows: "anything", paths: [] };
  const open = piped || values.some(({ kind }) => kind === "dynamic" || kind === "block") ||
    args.some((word) => abbreviates(word, "followsymlink", 2));
  return { shows: open ? "anything" : NAMES.has(cmdlet) ? "names" : "contents", paths: values };
}
