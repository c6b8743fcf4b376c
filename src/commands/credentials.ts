/** Commands that cannot work without the person's keys, or a remote on this disk. They ask for that the first time. */
import { isAbsolute, resolve } from "node:path";
import { isPresent } from "../base/presence.ts";
import type { Repository } from "../git/repositories.ts";
import type { PathPolicy } from "../policy/paths.ts";
import { findFlag, operandsOf } from "./verdicts/arguments.ts";
import { usualForm } from "./verdicts/usual_form.ts";
import type { Finding } from "./verdicts/verdict.ts";

const COMMITS = /^(commit|merge|rebase|cherry-pick|revert|am)$/;
const USES_REMOTE = /^(push|fetch|pull|ls-remote|clone)$/;
const VALUED = "-o -b --branch --depth --origin --push-option";
const OVER_SSH = /^((git\+)?ssh:\/\/|[^/:]{2,}:(?!\/\/))/;

type Place = Pick<Repository, "top" | "config">;

function signs({ command }: Finding, { config }: Place): boolean {
  const { program, args: [first, ...args] = [] } = command ? usualForm(command) : { program: "" };
  const subcommand = program === "git" ? first?.text ?? "" : "";
  const has = (flag: RegExp) => args.some(({ text }) => flag.test(text));
  const isOn = (key: string) => /^(|true|yes|on|1)$/i.test(config.get(key) ?? "false");
  if (has(/^--(no-gpg-sign|no-sign|abort|quit|ff-only|dry-run|no-commit|squash)$/)) return false;
  if (COMMITS.test(subcommand)) return has(/^(-[aqn]*S|--gpg-sign)/) || isOn("commit.gpgsign");
  return subcommand === "tag" && !findFlag(args, "-d -l --delete --list") &&
    (has(/^(-a?[su]\w*|--sign)$/) || isOn("tag.gpgsign"));
}

export interface Remote {
  readonly pushes: boolean;
  readonly url: string;
  /** Where it lies, if it is a folder on this machine. */
  readonly folder?: string;
}

/** The remotes that a git command may talk to. */
export function remotesOf({ command, level }: Finding, { top, config }: Place): Remote[] {
  if (command?.program !== "git" || level === "read-only") return [];
  const [first, named] = operandsOf(usualForm(command).args, VALUED);
  if (!USES_REMOTE.test(first?.text ?? "") || (named && named.kind !== "literal")) return [];
  const pushes = first?.text === "push";
  const urlOf = (name: string) =>
    (pushes ? config.get(`remote.${name}.pushurl`) : undefined) ?? config.get(`remote.${name}.url`);
  const all = [...config.keys()].flatMap((key) => /^remote\.(.*)\.url$/.exec(key)?.[1] ?? []);
  const names = named
    ? [named.text]
    : all.includes("origin") && !findFlag(command.args, "--all")
    ? ["origin"]
    : all;
  return names.flatMap((name) => {
    const url = urlOf(name) ?? (first?.text === "clone" || /[:/]|^\./.test(name) ? name : undefined);
    if (url === undefined) return [];
    const path = url.replace(/^file:\/\//, "");
    return [{
      pushes,
      url,
      folder: isAbsolute(path) || !path.includes(":") ? resolve(top, path) : undefined,
    }];
  });
}

/** Why a line has to run unconfined, if it does. */
export function whyNeedsKeys(
  findings: readonly Finding[],
  places: readonly Place[],
  paths: PathPolicy,
): string | undefined {
  return findings.flatMap((finding) => places.map((place) => whyFor(finding, place, paths))).find(Boolean);
}

function whyFor(finding: Finding, place: Place, paths: PathPolicy): string | undefined {
  const { command, level } = finding;
  if (command === undefined || level === "read-only") return undefined;
  if (signs(finding, place)) return "It signs with your key.";
  for (const { pushes, url, folder } of remotesOf(finding, place)) {
    if (folder !== undefined && paths.rootOf(folder) === undefined && isPresent(folder)) {
      return `Its remote ${folder} is outside the allowed folders.`;
    }
    if (folder === undefined && (OVER_SSH.test(url) || (pushes && url.startsWith("https:")))) {
      return "It logs in to the remote with your credentials.";
    }
  }
  if (operandsOf(command.args).length === 0) return undefined;
  if (command.program === "gh") return "It uses your GitHub login.";
  return command.program === "docker" ? "It uses Docker's socket." : undefined;
}
