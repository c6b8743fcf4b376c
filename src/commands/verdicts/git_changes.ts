/** The git commands that confinement would stop half-way, unless they are given special treatment. */
import { findFlag, operandsOf } from "./arguments.ts";
import { splitGit } from "./inspection_git.ts";
import type { Finding } from "./verdict.ts";

const CHECKS_OUT = /^(switch|checkout|merge|pull|rebase|stash|reset|restore|cherry-pick|revert)$/;

const gitArguments = ({ command }: Finding) => command?.program === "git" ? splitGit(command.args).rest : [];

/** Whether it brings tracked files to their state in some commit. */
export function checksOut(finding: Finding): boolean {
  return CHECKS_OUT.test(gitArguments(finding)[0]?.text ?? "");
}

/** Whether it can take untracked files into the repository. */
export function stagesFiles(finding: Finding): boolean {
  return finding.level !== "read-only" && /^(add|stage|stash)$/.test(gitArguments(finding)[0]?.text ?? "");
}

/** Whether it is sure to write the repository's config. */
export function writesGitConfig(finding: Finding): boolean {
  const [subcommand, ...args] = gitArguments(finding);
  const operands = operandsOf(args);
  switch (subcommand?.text) {
    case "branch":
      return findFlag(args, "-m -M -c -C -u -t --move --copy --set-upstream-to --track") !== undefined;
    case "push":
      return findFlag(args, "-u --set-upstream") !== undefined;
    case "remote":
      return /^(add|set-url|rename|remove|rm)$/.test(operands[0]?.text ?? "");
    case "config":
      return operands.length > 1 && operands[0]?.text !== "get" &&
        !findFlag(args, "-f --file --get-all --get-regexp");
    default:
      return false;
  }
}
