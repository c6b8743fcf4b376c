/** What each inspection program reads, and the arguments with which it does more than inspect. */
import { findFlag, isFlag, mayHideFlag, operandsOf } from "./arguments.ts";
import { inspectCmdlet } from "./inspection_cmdlets.ts";
import { inspectGit } from "./inspection_git.ts";
import { type Inspection, READS_NOTHING } from "./reading.ts";
import { type Dialect, literal, type SimpleCommand, type Word } from "./script.ts";

interface Inspector {
  readonly shows: "nothing" | "names" | "contents" | "anything";
  /** Flags that write or start something. */
  readonly acts?: string;
  /** Flags that read more than the operands. */
  readonly widens?: string;
  /** Flags whose value is the next argument. */
  readonly valued?: string;
  /** The first operand is a pattern or program, unless one of these flags gives it. */
  readonly patternUnless?: string;
  /** With no operand, it reads the current folder. */
  readonly here?: boolean;
  /** Why these arguments do more than inspect, beyond `acts`. */
  objects?(args: readonly Word[], operands: readonly Word[], dialect: Dialect): string | undefined;
}

const each = (names: string, inspector: Inspector) =>
  names.split(" ").map((name) => [name, inspector] as const);

const isNumber = ({ text }: Word): boolean => /^-?[\d.]+$/.test(text);

const GREP = {
  shows: "contents",
  valued: "-e --regexp -A -B -C -m",
  patternUnless: "-e --regexp -f --file",
} as const;

const REGEX = String.raw`(?:[^/\\\n[]|\\[^\n[]|\[\^?[^\]/\\\n[^][^\]/\\\n[]*\])*`;
const ADDRESS = String.raw`(?:\d+|\$|/${REGEX}/)`;
const SED_COMMAND = String.raw`(?:${ADDRESS}(?:,(?:${ADDRESS}|\+\d+))?!?)?` +
  String.raw`(?:[pdq=]|s/${REGEX}/(?:[^/\\\n]|\\.)*/[gpiI\d]*)`;
const PRINTING_SED = new RegExp(`^${SED_COMMAND}(?:; *${SED_COMMAND})*;?$`);

const INSPECTORS = new Map<string, Inspector>([
  ...each("echo true false pwd sleep seq whoami id uname printenv nproc tr basename dirname which type", {
    shows: "nothing",
  }),
  ...each("cat nl tac rev paste cmp comm od", { shows: "contents" }),
  ...each("head tail", { shows: "contents", valued: "-n -c" }),
  ...each("md5sum sha1sum sha256sum shasum", { shows: "contents", widens: "-c --check" }),
  ...each("stat realpath readlink df", { shows: "names" }),
  ...each("ls dir", { shows: "names", widens: "-L --dereference", here: true }),
  ...each("grep egrep fgrep", {
    ...GREP,
    widens: "-r -R -d -f --recursive --dereference-recursive --directories --file --exclude-from",
  }),
  ...each("test [", {
    shows: "names",
    // -v evaluates a subscript. Two arguments are an operator and its operand, whatever that is.
    objects: (args) =>
      args.some((word, i) => /^-[vRt]$/.test(word.text) || (mayHideFlag(word) && !isLastOperand(args, i)))
        ? "its arguments could be evaluated as code"
        : undefined,
  }),
  ["set", {
    shows: "nothing",
    objects: (args) =>
      /^(-[eux]+|-[eux]*o pipefail)( (-[eux]+|-o pipefail))*$/.test(args.map(({ text }) => text).join(" "))
        ? undefined
        : "it changes what later commands do",
  }],
  ["exit", {
    shows: "nothing",
    objects: (args) => args.every(isNumber) ? undefined : "zsh would evaluate its argument as code",
  }],
  ["printf", {
    shows: "nothing",
    // -v and %n assign to a variable, and zsh evaluates what a numeric conversion is given.
    objects: ([format, ...values], _, dialect) =>
      format?.kind !== "literal" || isFlag(format) || /%[^a-zA-Z%]*[hjlLtz]*n|\\[0-7xuU]/.test(format.text) ||
        (dialect !== "bash" && /%(?![-\d.]*s)/.test(format.text) && !values.every(isNumber))
        ? "its format could assign or evaluate a variable"
        : undefined,
  }],
  ["date", {
    shows: "nothing",
    acts: "--set",
    valued: "-d --date",
    widens: "--file --reference",
    objects: (args, operands) =>
      operands.some(({ prefix }) => !prefix.startsWith("+")) ||
        args.some(({ text }) => /^-[uR]*[sfr]/.test(text))
        ? "it could set the clock"
        : undefined,
  }],
  ["wc", { shows: "contents", widens: "--files0-from" }],
  ["cut", { shows: "contents", valued: "-d -f -c -b" }],
  ["column", { shows: "contents", valued: "-s" }],
  ["diff", { shows: "contents", acts: "-l --paginate", widens: "-X --from-file --to-file --exclude-from" }],
  ["du", { shows: "names", widens: "-L -X --files0-from --exclude-from --dereference", here: true }],
  ["tree", { shows: "names", acts: "-o -R", widens: "-l -H --fromfile --fromtabfile", here: true }],
  ["file", { shows: "contents", acts: "-C -z -Z --compile --uncompress", widens: "-f -m --files-from" }],
  ["rg", {
    ...GREP,
    shows: "anything",
    valued: `${GREP.valued} -g --glob -t --type`,
    acts: "-z --pre --search-zip --hostname-bin",

    here: true,
  }],
  ["jq", {
    shows: "contents",
    patternUnless: "-f --from-file",
    widens: "-f -L --from-file --rawfile --slurpfile --library-path --run-tests",
    objects: (args) =>
      args.some(({ text }) => /\b(import|include|modulemeta)\b/.test(text)) ? "it loads modules" : undefined,
  }],
  ["sort", {
    shows: "contents",
    acts: "-o -T --output --temporary-directory --compress-program",
    widens: "--files0-from --random-source",
    valued: "-t -k",
    objects: (args) => args.some(({ text }) => /^\/[ot]\w*$/i.test(text)) ? "it writes a file" : undefined,
  }],
  ["uniq", {
    shows: "contents",
    valued: "-f -s -w",
    objects: (args, [first]) =>
      first && (first !== args.at(-1) || first.kind !== "literal")
        ? "it writes to its second operand"
        : undefined,
  }],
  ["sed", {
    shows: "contents",
    acts: "-i --in-place",
    patternUnless: "",
    objects: (args, [script]) =>
      script?.kind === "literal" && PRINTING_SED.test(script.text) &&
        args.every((word) => !isFlag(word) || /^-[nEr]+$/.test(word.text))
        ? undefined
        : "only printing and substituting scripts, with -n or -E, are known not to write",
  }],
]);

/** In `test -f "$x"`, a quoted word after a file or text operator is an operand. */
function isLastOperand(args: readonly Word[], i: number): boolean {
  const [operator, operand] = args;
  return i === 1 && /^-[defnrswxzL]$/.test(operator?.text ?? "") && /^"\$\w+"$/.test(operand?.text ?? "");
}

const FIND_ACTION = /^-(exec|execdir|ok|okdir|delete|fls|fprint.*)$/;

function inspectFind(args: readonly Word[], mayPrintLines: boolean): Inspection {
  const action = args.find((word) => FIND_ACTION.test(word.text) || mayHideFlag(word));
  if (action) return { objection: `${action.text} could write or start something` };
  const end = args.findIndex((word) => isFlag(word) || word.text === "(" || word.text === "!");
  const paths = end < 0 ? args : args.slice(0, end);
  const widens = mayPrintLines || end === 0 || args.some(({ text }) => /^-(follow|files0-from)$/.test(text));
  return { shows: widens ? "anything" : "names", paths };
}

function inspectCd(args: readonly Word[]): Inspection {
  const [target, ...rest] = args.filter(({ text }) => text !== "--" && text.toLowerCase() !== "/d");
  const known = target?.kind === "literal" && !/^[-+]/.test(target.text) && rest.length === 0;
  return { ...READS_NOTHING, enters: known ? target.text : null };
}

/** cmd's own commands take switches such as /s, and some share a name with another program. */
function inspectForCmd(program: string, args: readonly Word[]): Inspection | undefined {
  const paths = args.filter(({ text }) => !text.startsWith("/"));
  if (program === "type") return { shows: "contents", paths };
  if (program === "dir") return { shows: "names", paths };
  if (program === "cd" && args.length === 0) return READS_NOTHING;

  if (program === "date") return { objection: "it could set the clock" };
}

function inspectWith(inspector: Inspector, args: readonly Word[], dialect: Dialect): Inspection {
  const { shows, acts, widens, valued, patternUnless, here } = inspector;
  const operands = operandsOf(args, valued);
  const flag = findFlag(args, acts);
  if (flag !== undefined) return { objection: `${flag} writes or starts something` };
  const open = args.find(mayHideFlag);
  if (open && acts !== undefined) {
    const advice = open.kind === "glob" ? ` (write ./${open.text})` : "";
    return { objection: `${open.text} could expand to a flag${advice}` };
  }
  const objection = inspector.objects?.(args, operands, dialect);
  if (objection !== undefined) return { objection };
  if (shows === "nothing") {
    // The shell itself lists the names that a wildcard matches.
    return {
      shows: findFlag(args, widens) ? "anything" : "names",
      paths: args.filter(({ kind }) => kind === "glob"),
    };
  }
  const skipsPattern = patternUnless !== undefined && findFlag(args, patternUnless) === undefined;
  const paths = operands.slice(skipsPattern ? 1 : 0);
  const wide = findFlag(args, widens) !== undefined ||
    args.some(({ kind }) => kind === "dynamic" || (kind === "glob" && shows === "contents"));
  return { shows: wide ? "anything" : shows, paths: here && paths.length === 0 ? [literal(".")] : paths };
}

/** A file in the project decides which version of these programs is run. */
const PICKS_VERSION = /^(dotnet|pnpm|yarn|cargo|rustc|flutter)$/;

/** A program that the person listed and we know nothing about. `listed` arguments are those of the entry. */
function inspectOther(program: string, args: readonly Word[], listed: number): Inspection {
  const rest = args.slice(listed);
  const isVersion = args.slice(0, listed).some(({ text }) => /^(--version|--info|-[vV])$/.test(text));
  if (isVersion && rest.length > 0) return { objection: "it has more arguments than listed" };
  if (isVersion && !PICKS_VERSION.test(program)) return READS_NOTHING;
  const open = rest.find((word) => word.kind !== "literal");
  if (open) return { objection: `${open.text} could expand to a flag` };
  return { shows: "anything", paths: [] };
}

/** What a command in `readonly_prefix` reads, or why it is not read-only after all. */
export function inspect(
  program: string,
  command: SimpleCommand,
  { dialect, listed }: { dialect: Dialect; listed: number },
): Inspection {
  const { args } = command;
  const special = dialect === "cmd"
    ? inspectForCmd(program, args)
    : dialect === "powershell"
    ? inspectCmdlet(program, command)
    : undefined;
  if (special) return special;
  if (program === "git") return inspectGit(args);
  // On Windows, find prints the lines of files.
  if (program === "find") return inspectFind(args, dialect === "powershell" || dialect === "cmd");
  if (program === "cd") return inspectCd(args);
  const inspector = INSPECTORS.get(program);
  return inspector ? inspectWith(inspector, args, dialect) : inspectOther(program, args, listed);
}
