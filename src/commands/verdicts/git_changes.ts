/** The git commands that confinement would stop half-way, unless they are given special treatment. */
import { splitGit } from "./inspection_git.ts";
import type { Finding } from "./verdict.ts";

const gitArguments = ({ command }: Finding) => command?.program === "git" ? splitGit(command.args).rest : [];

/** Whether it can take untracked files into the repository. */
export function stagesFiles(finding: Finding): boolean {
  return finding.level !== "read-only" && /^(add|stage|stash)$/.test(gitArguments(finding)[0]?.text ?? "");
}
