/** What git needs of a repository that is not all inside the folders which a command is given. */
import { basename, dirname, join, resolve } from "node:path";
import { orUndefined } from "../base/failure.ts";
import { entryAt, isPresent } from "../base/presence.ts";
import type { Call } from "../gate/call.ts";
import { repositoryRoot } from "../git/root.ts";
import { isWithin } from "../platform/paths.ts";
import { type Environment, findProgram } from "../platform/programs.ts";
import { realIfVisible } from "../platform/real_path.ts";
import type { PathPolicy } from "../policy/paths.ts";
import type { ExaminedCommand } from "./check.ts";
import { Confinement } from "./confinement/confinement.ts";
import type { Place } from "./confinement/places.ts";
import { gitStorage } from "./project.ts";
import { findFlag } from "./verdicts/arguments.ts";
import { splitGit } from "./verdicts/inspection_git.ts";
import type { Finding } from "./verdicts/verdict.ts";

const NARROWABLE = /^(status|diff|log|show|branch|tag|remote|describe|rev-parse|ls-files|grep|blame)$/;

/** Whether a read-only git command shows nothing outside its folder, once `NARROWING` has been at it. */
export function canBeNarrowed({ reading, command }: Finding): boolean {
  const { rest: [subcommand, ...args], folders } = splitGit(command?.args ?? []);
  return reading !== undefined && folders.length === 0 && command?.name.text === "git" &&
    command.args[0] === subcommand && NARROWABLE.test(subcommand?.text ?? "") &&
    findFlag(args, "--no-relative --relative --full-diff --follow -L --no-index") === undefined &&
    args.every(({ kind, text }) =>
      kind === "literal" && (/^--(format|pretty|since|until|date)=/.test(text) ||
        // An object's id may be that of any file, and so may a name with a colon.
        !(/[:{]|^\/|(^|\/)\.\.(\/|$)/.test(text) ||
          (subcommand?.text !== "log" && /^[\da-f]{4,}$/i.test(text))))
    );
}

/** Stands in for git. `status` would take all that it cannot see for deleted. */
const NARROWING = `#!/bin/sh
case $1 in status|log)
  here=.; first=1
  for word; do [ -z "$first" ] && [ -e "$word" ] && here=; first=; done
  set -- "$@" $here
esac
exec "$PERSONAL_MCP_GIT" -c diff.relative=true "$@"
`;

export const changesRepository = ({ command, reading }: Finding): boolean =>
  command?.program === "git" && reading === undefined;

/** The git folder of a worktree or submodule in the roots, where it lies outside them and acknowledges `top`. */
export function outsideStorage(gitFolder: string, top: string, paths: PathPolicy): string | undefined {
  if (paths.rootOf(gitFolder) !== undefined || paths.rootOf(top) === undefined) return undefined;
  const { folder, own } = gitStorage(gitFolder, [top], paths);
  return own ? folder : undefined;
}

export interface RepositoryPlaces {
  readonly places: Place[];
  readonly frozen: string[];
  /** The git folders outside the roots that it may write. */
  readonly written: string[];
  readonly env: Record<string, string>;
}

export function repositoryPlaces(command: ExaminedCommand, call: Call): RepositoryPlaces {
  const { needs, verdict: { findings } } = command;
  const { paths } = call;
  const found: RepositoryPlaces = { places: [], frozen: [], written: [], env: {} };
  const writes = findings.some(changesRepository);
  for (const gitFolder of needs.gitFolders) {
    const outside = needs.projects.map((top) => outsideStorage(gitFolder, top, paths)).find(Boolean);
    if (outside) found.places.push([outside, writes ? "write" : "read"]);
    if (outside && writes) found.written.push(outside);
    const common = basename(dirname(gitFolder)) === "worktrees" ? dirname(dirname(gitFolder)) : gitFolder;
    if (outside || paths.rootOf(common) !== undefined) addWorktrees(common, { found, command, paths });
  }
  const above = needs.mode === "inspect" && needs.gitFolders.length > 0 &&
    repositoryRoot(needs.projects[0] ?? "/");
  if (above && paths.rootOf(above) === undefined) narrow(above, { found, command, call });
  return found;
}

/** git takes a worktree that it cannot see for gone, and one that it cannot delete it would still forget. */
function addWorktrees(
  common: string,
  { found, command, paths }: { found: RepositoryPlaces; command: ExaminedCommand; paths: PathPolicy },
): void {
  const folder = join(common, "worktrees");
  for (const { name } of isPresent(folder) ? orUndefined(() => [...Deno.readDirSync(folder)]) ?? [] : []) {
    const record = join(folder, name);
    const pointer = pathIn(join(record, "gitdir"));
    if (!pointer || basename(pointer) !== ".git" || pathIn(pointer) !== record) continue;
    if (paths.rootOf(pointer) === undefined) found.places.push([pointer, "read"]);
    const isWritable = [...command.needs.writes, paths.rules.scratch]
      .some((top) => top && isWithin(pointer, top, paths.rules.os));
    if (!isWritable) found.frozen.push(record);
  }
}

function pathIn(file: string): string | undefined {
  const info = entryAt(file);
  if (!info?.isFile || info.size > 4096) return undefined;
  return orUndefined(() =>
    resolve(dirname(file), Deno.readTextFileSync(file).replace(/^gitdir: /, "").trim())
  );
}

/** Review lets only commands that `canBeNarrowed` come this far. */
function narrow(
  top: string,
  { found, command: { needs, env }, call }: { found: RepositoryPlaces; command: ExaminedCommand; call: Call },
): void {
  const storage = needs.gitFolders.map((folder) => gitStorage(folder, [top], call.paths).folder);
  const rules: string[] = [];
  for (
    let at = dirname(needs.projects[0] ?? top);
    isWithin(at, top, "linux") && at !== "/";
    at = dirname(at)
  ) {
    rules.push(
      ...[".gitignore", ".gitattributes"].map((name) => join(at, name)).filter((path) =>
        entryAt(path)?.isFile
      ),
    );
  }
  const script = call.server.service(Confinement).temporaryFile(NARROWING, { name: "git", mode: 0o700 });
  found.places.push(
    ...[join(top, ".git"), ...storage, ...rules, script].map((path): Place => [path, "read"]),
  );
  Object.assign(
    found.env,
    {
      PATH: `${dirname(script)}:${env.PATH}`,
      GIT_DISCOVERY_ACROSS_FILESYSTEM: "1",
      PERSONAL_MCP_GIT: realIfVisible(findProgram("git", env) ?? "git"),
    } satisfies Environment,
  );
  call.note("The repository starts above the allowed folder, so git shows only what concerns this folder.");
}
