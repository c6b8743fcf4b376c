/** Which git commands only look, and how much they print. */
import { findFlag, isFlag, mayHideFlag, operandsOf } from "./arguments.ts";
import { type Inspection, READS_NOTHING } from "./reading.ts";
import { literal, type Word } from "./script.ts";

const HARMLESS_OPTIONS = new Set(["--no-pager", "-P", "--no-optional-locks", "--literal-pathspecs"]);
const ACTING =
  "--output --ext-diff --open-files-in-pager --help --show-signature --submodule --dirty --broken";
const VALUED = "-n -e -S -G -L --grep --author --since --until --format";

const anyOf = (flags: string): RegExp => new RegExp(`^(${flags.trim().replaceAll(/\s+/g, "|")})$`, "s");

/** Flags that are known to print no file's contents, and to tell nothing about them. */
const NAMES_ONLY = anyOf(String.raw`
  -- -\d+ -n\d* -[sbzqrtlia]+ -u(no|all|normal)? --(short|porcelain|untracked-files|ignored|branch)(=\w+)?
  --(oneline|graph|all|branches|tags|remotes|reverse|follow|first-parent|(no-)?merges|left-right|count|verify)
  --(pretty|format|date|since|until|after|before|author|grep|max-count|skip|abbrev|diff-filter|sort)(=.*)?
  --(no-)?(decorate|color)(=\w+)? --(abbrev-commit|abbrev-ref|show-toplevel|git-dir|is-inside-work-tree|always)
  --(stat|shortstat|numstat|name-only|name-status|summary|no-patch|quiet|cached|staged|others|modified|deleted)
  --exclude-standard -sn -sne --get
`);
const SUMMARY = anyOf("--stat --shortstat --numstat --name-only --name-status --quiet");
const LISTING = anyOf(String.raw`
  -[arvl]+ -n\d* --(all|remotes|verbose|list|show-current|no-color) --(sort|format|color)=.*
  --(contains|no-contains|merged|no-merged|points-at)(=.*)?
`);
const SELECTS = anyOf("-l --list --contains --no-contains --merged --no-merged --points-at");

/** git's arguments without the options that change nothing, and the folders that `-C` names. */
export function splitGit(args: readonly Word[]): { folders: Word[]; rest: readonly Word[] } {
  const folders: Word[] = [];
  let at = 0;
  for (let word = args[0]; word?.kind === "literal"; word = args[at]) {
    const next = args[at + 1];
    if (word.text === "-C" && next?.kind === "literal") folders.push(next);
    else if (!HARMLESS_OPTIONS.has(word.text)) break;
    at += word.text === "-C" ? 2 : 1;
  }
  return { folders, rest: args.slice(at) };
}

/** `branch`, `tag` and `remote` list with some arguments and change things with others. */
function onlyLists(subcommand: string, args: readonly Word[]): boolean {
  const operands = operandsOf(args);
  const flags = args.filter(isFlag).map(({ text }) => text);
  if (subcommand === "remote") {
    return flags.every((flag) => flag === "-v" || flag === "--verbose") &&
      (operands[0] === undefined || operands[0].text === "get-url");
  }
  return flags.every((flag) => LISTING.test(flag)) &&
    (operands.length === 0 || flags.some((flag) => SELECTS.test(flag)));
}

export function inspectGit(all: readonly Word[]): Inspection {
  const [first, ...args] = splitGit(all).rest;
  const subcommand = first?.text ?? "";
  if (subcommand === "--version" && args.length === 0) return READS_NOTHING;
  if (first?.kind !== "literal" || isFlag(first)) return { objection: `${subcommand} changes what git runs` };
  const open = args.find(mayHideFlag);
  if (open) return { objection: `${open.text} could expand to a flag` };
  const flag = findFlag(args, subcommand === "grep" ? `${ACTING} -O` : ACTING);
  if (flag !== undefined) return { objection: `${flag} writes or starts something` };
  if (["branch", "tag", "remote"].includes(subcommand)) {
    return onlyLists(subcommand, args)
      ? { ...READS_NOTHING, git: "names" }
      : { objection: "it does more than list", ordinary: true };
  }

  const flags = args.filter(isFlag).map(({ text }) => text);
  const named = subcommand === "grep" && !findFlag(args, "-e") ? 1 : 0;
  const paths = operandsOf(args, VALUED).slice(named).filter(({ kind }) => kind === "literal")
    .map(({ text }) =>
      literal(/^[a-z]:[\\/]/i.test(text) ? text : text.replace(/^[^:]*:(\d:|\/)?/, "") || ".")
    );
  const summarised = flags.some((text) => SUMMARY.test(text));
  const printsFiles = ["show", "blame", "grep"].includes(subcommand) ||
    (subcommand === "diff" && !summarised);
  // To log and diff, -u is the patch and -t, -b or -a may come with one.
  const patches = subcommand !== "status" && flags.includes("-u");
  if (!printsFiles && !patches && flags.every((text) => NAMES_ONLY.test(text))) {
    return { shows: "names", paths, git: "names" };
  }
  const end = args.findIndex(({ text }) => text === "--");
  const noRevision = (end < 0 ? args : args.slice(0, end)).every((word) =>
    isFlag(word) || word.text === "HEAD"
  );
  const current = subcommand === "diff" && noRevision &&
    !findFlag(args, "--all --branches --tags --remotes --glob --reflog");
  return { shows: "anything", paths, git: current ? "current" : "history" };
}
