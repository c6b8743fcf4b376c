/** Starting a checked command as it was described to the person, and explaining what held it back. */
import { resolve } from "node:path";
import { Failure } from "../base/failure.ts";
import type { Call } from "../gate/call.ts";
import { isClosed } from "../policy/closed.ts";
import { isInGitFolder } from "../policy/known_paths.ts";
import type { Launch } from "../processes/child.ts";
import type { CheckedCommand } from "./check.ts";
import { Confinement } from "./confinement/confinement.ts";
import type { Lifetime } from "./confinement/mechanism.ts";
import { type Invocation, launchIn } from "./shells/shell.ts";
import { ignoringSecrets } from "./unstaged_secrets.ts";

export interface Starting extends Pick<Invocation, "around"> {
  readonly lifetime: Lifetime;
  /** Files of ours that it may write. */
  readonly own?: readonly string[];
}

export interface Ready {
  readonly launch: Launch;
  /**
   * Call it before any output is shown. Masks are fixed at the start, so a command that nobody approved could
   * otherwise wait for a secret file to be created or saved again, and print it.
   */
  requireStillMasked(): Promise<void>;
}

export async function readyToStart(command: CheckedCommand, starting: Starting, call: Call): Promise<Ready> {
  const { shell, text, env, folder: cwd, needs, unconfined } = command;
  const ignoring = unconfined === undefined ? await ignoringSecrets(command, call) : undefined;
  const own = [...starting.own ?? [], ...ignoring ? [ignoring.file] : []];
  const launch = launchIn(shell, { text, env: { ...env, ...ignoring?.env }, cwd, around: starting.around });
  const confinement = call.server.service(Confinement);
  const isWatched = unconfined === undefined && needs.mode === "inspect" && needs.roams;
  const masked = new Set(isWatched ? await confinement.secretFiles() : []);
  let exposed = false;
  return {
    launch: unconfined === undefined
      ? await confinement.confine(launch, needs, { ...starting, own })
      : launch,
    async requireStillMasked() {
      exposed ||= isWatched && (await confinement.secretFiles()).some((file) => !masked.has(file));
      if (!exposed) return;
      throw new Failure(
        "conflict",
        "A secret file appeared while the command ran, so its output is withheld. Run it again.",
      );
    },
  };
}

/** What programs print when they meet a mask, a read-only mount, or a socket or network that is not there. */
const BLOCKED = new RegExp(
  [
    "read-only file system|permission denied|not permitted|resource busy|EROFS|EACCES|EPERM|EBUSY|^bwrap: ",
    "network is unreachable|could not resolve|name resolution|EAI_AGAIN|open (X )?display|docker\\.sock",
    "could not read Username|host key verification|gh auth login|authentication agent|failed to sign",
    "not a git repository|can only add regular files|ENEEDAUTH",
  ].join("|"),
  "im",
);
const MASKED = /^.*(permission denied|EACCES|resource busy|special file|unsupported file type).*$/gim;
const MISSING = /^.*(no such file|ENOENT|cannot find path|nonexistent).*$/gim;

/** Says so when the output of a confined command shows signs that confinement got in its way. */
export function noteBlocking(
  { unconfined, needs, folder }: CheckedCommand,
  printed: string,
  call: Call,
): void {
  if (unconfined !== undefined) return;
  // For a denied file, do not suggest an unconfined run: that would show its contents.
  const denied = new Set<string>();
  const output = printed.replace(MASKED, (line) => {
    const name = line.match(/[^\s'"‘’:]+/g)?.find((word) =>
      isClosed(call.paths, resolve(folder, word), false)
    );
    if (name !== undefined) denied.add(name);
    return name === undefined ? line : "";
  });
  if (denied.size > 0) {
    call.note(`Confinement hides denied files, so it left out ${[...denied].slice(0, 5).join(", ")}.`);
  }
  if (/\bexec: .*not found/.test(output)) {
    call.note(
      "Confinement hides the target of a wrapper script. The person can name the real program in shell.shell_map, or its folder in shell.toolchain_paths.",
    );
  }
  const isOutside = (line: string) =>
    line.includes("../") ||
    (line.match(/(?<![\w.])\/[^\s'":]+/g) ?? []).some((path) =>
      !/^\/(usr|bin)\//.test(path) && call.paths.rootOf(path) === undefined
    );
  if (!BLOCKED.test(output) && !output.match(MISSING)?.some(isOutside)) return;
  const limits = needs.mode === "inspect"
    ? "A read-only command sees only the allowed folders, without their secret files, and has no network"
    : "A confined command has no keys, desktop or sockets, changes only the allowed folders, and cannot " +
      "change git's config and hooks or start-up files";
  call.note(
    `Confinement may have blocked this. ${limits}. If it needs more, call sh_exec with unconfined: true, ` +
      "which asks the person.",
  );
}

/** Runs `work`, and names what it created that runs later by itself: only existing files can be protected. */
export async function reportingNewAutorunFiles<T>(
  command: CheckedCommand,
  call: Call,
  work: () => Promise<T>,
): Promise<T> {
  if (command.unconfined !== undefined || command.needs.mode === "inspect") return await work();
  const runningLater = async () =>
    (await call.server.service(Confinement).marks())
      .filter(({ kind, path }) =>
        kind === "runs-later"
          ? !/\/\.git\/(config|hooks)$/.test(path)
          : kind !== "objects" && call.paths.runsLater(path)
      )
      .map(({ path }) => path);
  // A repository is just what `git init`, `clone` and `worktree add` are approved for.
  const onlyGit = command.verdict.findings.every((each) =>
    each.level === "read-only" || each.command?.program === "git"
  );
  const before = new Set(await runningLater());
  const result = await work();
  const added = (await runningLater().catch(() => [])).filter((path) =>
    !before.has(path) && !(onlyGit && isInGitFolder(path))
  );
  if (added.length > 0) {
    const text = `The command created ${
      added.slice(0, 10).join(", ")
    }, which can make other programs run code.`;
    call.note(`${text} Tell the person.`);
    call.server.log.write("WARNING", text);
  }
  return result;
}
