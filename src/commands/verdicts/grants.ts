/** What a session grant for a command covers, and the commands that only containment lets a grant cover. */
import { findFlag, isFlag, mayHideFlag, operandsOf } from "./arguments.ts";
import type { Word } from "./script.ts";
import { POSIX_SHELLS } from "./wrappers.ts";

const names = (text: string): ReadonlySet<string> => new Set(text.split(/\s+/));

/** Their first operand is a file to work on rather than a subcommand, so a grant covers the program. */
const WITHOUT_SUBCOMMANDS = names(
  "pytest uvicorn gunicorn tsc eslint prettier jest mypy gofmt rustc javac mkdir touch",
);
/** Subcommands that run something else, which is then part of what is granted. */
const RUNNERS = names("run run-script exec x dlx task tool compose stash remote pr issue repo release");

/** Where the config has no `require_flag_approval`. */
export const FORCING_FLAGS = ["-force", "--force", "-f", "/f", "/q"];

const DESTRUCTIVE = names(`rm rmdir del erase rd shred unlink truncate dd mv cp move copy tee tar unzip chmod
  remove-item move-item copy-item new-item clear-content set-content out-file`);
const DESTRUCTIVE_GIT = names(
  "clean reset restore rm checkout filter-branch gc prune reflog update-ref worktree",
);
/** Their arguments are a program, or say where to send data. */
const OPEN_ENDED = names(
  "awk gawk sed curl wget ssh scp rsync nc powershell pwsh cmd invoke-expression trap alias",
);
const SHELL_STATE = names("export declare typeset local readonly set unset read source .");

const INTERPRETER = /^(python[\d.]*|py|node|nodejs|bun|deno|ruby|perl|php)$/;
/** Flags of build tools that name a program, code or another project. */
const REDIRECTING = new RegExp(
  "^--?(exec|eval|call|config|prefix|cwd|dir|script-sh\\w*|node-opt\\w*|userconfig|registry|manifest-path|" +
    "toolexec|upload-pack|receive-pack|extcmd|init-script|import|require|loader|output)(=|$)|^data:",
);
const GIT_RUNNING = names("config bisect submodule difftool mergetool credential send-email");

/** Why every run of this command must be approved on its own, if it must. */
export function whyEachTime(program: string, args: readonly Word[]): string | undefined {
  const [first] = args;
  const subcommand = first?.text ?? "";
  if (DESTRUCTIVE.has(program) || (program === "git" && discardsWork(subcommand, args))) {
    return "it can delete or overwrite files";
  }
  if (
    program === "git" && /^(add|commit)$/.test(subcommand) &&
    args.some(({ text }) => /^(-[a-z]*[vpe][a-z]*|--(verb|pat|int|ed)\S*)$/.test(text))
  ) {
    return "it can print the files that it takes in";
  }
  if (SHELL_STATE.has(program)) return "it changes what later commands do";
  if (OPEN_ENDED.has(program) || runsInlineCode(program, args)) {
    return "its arguments can be code of any kind";
  }
  const open = args.find((word, i) =>
    word.kind !== "literal" && !isMessage(program, args, i) && (i === 0 || mayHideFlag(word))
  );
  if (open && !(open.kind === "glob" && WITHOUT_SUBCOMMANDS.has(program))) {
    return `what ${open.text} expands to is not known`;
  }
  const flag = args.find(({ text }) => REDIRECTING.test(text))?.text ??
    (program === "make" ? args.find(({ text }) => /=|^-[CE]/.test(text))?.text : undefined);
  return flag === undefined ? undefined : `${flag} can make it run something else`;
}

/** `git commit -m "$(…)"`: in its quotes, the expansion is one argument, and that is the message. */
function isMessage(program: string, args: readonly Word[], i: number): boolean {
  const before = args.slice(0, i).map(({ text }) => text).join(" ");
  return program === "git" && /^commit( -[aq]+)* -[aq]*m$/.test(before) &&
    /^"\$\([^"]*\)"$/.test(args[i]?.text ?? "");
}

function discardsWork(subcommand: string, args: readonly Word[]): boolean {
  if (subcommand === "checkout" && args[1]?.text === "-b") return false;
  const overwrites = /^(push|fetch|pull)$/.test(subcommand)
    ? findFlag(args, "--force-with-lease --mirror") ??
      (subcommand === "push" ? findFlag(args, "--prune") : undefined) ??
      args.find(({ text }) => /^[+:]/.test(text))
    : /^(branch|switch|tag)$/.test(subcommand) && findFlag(args, "-M -C --force-create");
  if (overwrites) return true;
  return DESTRUCTIVE_GIT.has(subcommand) || args.some(({ text }) => /^(drop|clear)$/.test(text)) ||
    (subcommand !== "commit" && findFlag(args, "-D -d --delete --discard-changes") !== undefined);
}

export function runsInlineCode(program: string, args: readonly Word[]): boolean {
  const [first, second] = args;
  if (program === "git") {
    const executes = /^(rebase|clone|fetch|pull|grep)$/.test(first?.text ?? "") &&
      findFlag(args, "-x -c -O --exec --config --upload-pack --open-files-in-pager") !== undefined;
    return first === undefined || isFlag(first) || GIT_RUNNING.has(first.text) || executes;
  }
  if (INTERPRETER.test(program) || POSIX_SHELLS.has(program)) {
    // Anything but a script file or a named module comes from an argument or from stdin.
    if (first?.text === "-m") return second === undefined || /^(timeit|code|pdb|runpy)$/.test(second.text);
    if (first?.text === "--test") return args.slice(1).some(isFlag);
    return first === undefined || /^(-|\/dev\/|\/proc\/|(eval|repl|exec)$)/.test(first.text) ||
      (first.text === "run" && args.some(({ text }) => text === "-"));
  }
  // A runner that is handed an interpreter, as in `uv run python -c` or `npx node -e`.
  const inner = args.findIndex(({ text }) => INTERPRETER.test(text) || POSIX_SHELLS.has(text));
  const runner = program === "npx" || RUNNERS.has(first?.text ?? "");
  if (runner && inner >= 0) return runsInlineCode(args[inner]?.text ?? "", args.slice(inner + 1));
  return runner && args.some(({ text }) => /^(-[cep]|--package(=.*)?)$/.test(text));
}

/** "npm test", "npm run dev", "python -m pytest": the program, and its arguments as far as they pick a task. */
export function subjectOf(program: string, args: readonly Word[]): string {
  if (WITHOUT_SUBCOMMANDS.has(program)) return program;
  const [first, second] = operandsOf(args);
  const last = first && RUNNERS.has(first.text) ? second : first;
  const picking = last ? args.slice(0, args.indexOf(last) + 1) : args;
  return [program, ...picking.map(({ text }) => /^\S+$/.test(text) ? text : JSON.stringify(text))].join(" ");
}
