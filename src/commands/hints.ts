/** Tells from a confined command's output what held it back, and which argument would help. */
import { basename, dirname, join, resolve } from "node:path";
import { isPresent } from "../base/presence.ts";
import type { Call } from "../gate/call.ts";
import { inScratch } from "../gate/scratch_path.ts";
import { expandHome, isWithin } from "../platform/paths.ts";
import { isClosed } from "../policy/closed.ts";
import { isProjectSecret } from "../policy/known_paths.ts";
import type { CheckedCommand } from "./check.ts";
import { isSystemPath } from "./confinement/places.ts";
import { existingFolder } from "./folders.ts";
import { projectOf } from "./project.ts";

const MAX_LINES = 200;
const MAX_NAMED = 5;
/** Seatbelt answers "not permitted" to all that it stops. */
const REFUSED = /permission denied|not permitted|resource busy|EACCES|EPERM|EBUSY/i;
const READ_ONLY = /read-only file ?system|EROFS|not permitted|EPERM/i;
const MISSING = /no such file|ENOENT|cannot find|nonexistent|not found|does not (exist|appear to be)/i;
const OFFLINE =
  /network is unreachable|ENETUNREACH|(could not|n't|unable to|failed to|failure) resolv|name resolution|EAI_AGAIN|ENOTFOUND|dns error|failed to lookup|dial (tcp|udp)|UnknownHost|new connection|fetch failed/i;
const NO_LISTENER = /connection refused|ECONNREFUSED|(failed to|could not|n't) connect/i;
const NEEDS_PERSON =
  /open (X )?display|docker\.sock|docker daemon|could not read Username|host key verification|\(publickey|gh auth login|authentication agent|failed to sign|ENEEDAUTH/i;
const WANTS_ENV =
  /\.env\b|environment variable|env var|\b[A-Z]+_[A-Z_]+\b.{0,20}(not set|required|missing|not defined|undefined)|KeyError: '[A-Z_]+'/;

const UNCONFINED = "sh_exec with unconfined: true asks the person.";

/** What may be paths in a line of an error message. */
function namesIn(line: string): string[] {
  const quoted = Array.from(line.matchAll(/['"‘`]([^'"’`]+)['"’`]/g), ([, name = ""]) => name);
  return [...quoted, ...line.split(": "), ...line.match(/[^\s'"‘’`:,()]+/g) ?? []];
}

/** The part of a result that may hold error messages. The rest could be a file that merely quotes one. */
function errorsIn(result: string, { text, needs }: CheckedCommand): string {
  const [head = "", stderr = ""] = result.split(/^\[stderr\]$/m);
  if (!head.startsWith("Exit code: ") || /2>&1|&>|\|&/.test(text)) return result;
  return needs.mode === "inspect" || head.startsWith("Exit code: 0")
    ? `${head.split("\n", 1)}${stderr}`
    : result;
}

export function noteBlocking(command: CheckedCommand, result: string, call: Call): void {
  const { unconfined, needs, folder } = command;
  const printed = unconfined === undefined ? errorsIn(result, command) : "";
  if (/^(Exit code: \d+)?$/.test(printed)) return;
  const { paths } = call;
  const { os, readonly } = paths.rules;
  const lines = (pattern: RegExp) =>
    printed.split("\n").filter((line) => pattern.test(line)).slice(0, MAX_LINES).map((line) =>
      line.slice(0, 2000)
    );
  const located = (name: string) => resolve(folder, expandHome(name, paths.rules));
  const isUnder = (path: string, folders: readonly string[]) =>
    folders.some((top) => isWithin(path, top, os));
  const hiddenIn = (line: string) => namesIn(line).findLast((name) => isClosed(paths, located(name), false));

  // For a denied file, an unconfined run is not suggested: that would show its contents.
  const hidden = [...new Set(lines(REFUSED).flatMap((line) => hiddenIn(line) ?? []))];
  const isOwnEnv = (name: string) =>
    isProjectSecret(basename(name)) && isUnder(located(name), needs.projects);
  if (hidden.length > 0) {
    call.note(
      `Hidden from commands, so not read, changed or removed: ${hidden.slice(0, MAX_NAMED).join(", ")}.`,
    );
  }
  const missesEnv = WANTS_ENV.test(printed) && !/^Exit code: 0/.test(printed) &&
    [folder, ...needs.projects].some((each) => isPresent(join(each, ".env")));
  if (needs.mode === "work" && !needs.secrets && (hidden.some(isOwnEnv) || missesEnv)) {
    call.note("If it needs the project's .env files, which are hidden, repeat it with secrets: true.");
  }

  if (!needs.network && OFFLINE.test(printed)) {
    call.note("It ran offline. If it needs the network, repeat it with network: true.");
  } else if (!needs.network && NO_LISTENER.test(printed) && !NEEDS_PERSON.test(printed)) {
    call.note(
      "It ran offline, with a localhost of its own. To reach a server that it did not start, repeat it with network: true.",
    );
  }

  const isOutside = (path: string) =>
    paths.rootOf(path) === undefined && !/^\/(dev|proc|var\/tmp)\//.test(path) &&
    !inScratch(path, paths, { evenIfTaken: true });
  const pathIn = (line: string) => {
    const names = namesIn(line).filter((name) =>
      /^(~|\.\.)?\/\S/.test(name) && !/^\/(usr\/)?bin\/\w*sh$/.test(name)
    );
    return names.map(located);
  };
  for (
    const line of lines(READ_ONLY).filter((line) =>
      !hiddenIn(line) && (os === "darwin" || /read-only|EROFS/i.test(line))
    )
  ) {
    // Some programs name the path a few lines above the cause.
    const named = /[/]/.test(line) ? [line] : lines(/(failed to|cannot|could not) (create|write|open)/i);
    const path = named.flatMap(pathIn).findLast((each) => !isUnder(each, needs.writes));
    if (needs.mode === "inspect") call.note("It was taken for a read-only command, which writes nothing.");
    else if (path === undefined) {
      call.note(
        "It may change only its own project and /tmp. For another allowed folder, repeat it with writes: [that folder]. " +
          "For a background process, hooks and editor settings are read-only too.",
      );
    } else if (isUnder(path, readonly)) call.note(`${path} is read-only (security.paths_readonly).`);
    else if (isOutside(path) || dirname(path) === paths.rules.home) {
      call.note(
        `A confined command cannot change ${path}. Use the project or /tmp. Otherwise, ${UNCONFINED}`,
      );
    } else {
      const project = projectOf(existingFolder(path), paths);
      call.note(`It may change only its own project. Repeat it with writes: ${JSON.stringify([project])}.`);
    }
  }

  const unseen = lines(MISSING).filter((line) => !hiddenIn(line)).flatMap(pathIn)
    .find((path) => isOutside(path) && !isSystemPath(path, os) && !isClosed(paths, path, false));
  if (unseen !== undefined) {
    call.note(
      `Confined commands do not see ${unseen}, if it exists. The person can add a toolchain to shell.toolchain_paths, ` +
        `or ${UNCONFINED}`,
    );
  }
  if (/not a git repository/.test(printed) && needs.gitFolders.some(isOutside)) {
    call.note(
      "The repository starts outside the allowed folders, so only a line that names git itself can use it.",
    );
  }
  if (NEEDS_PERSON.test(printed)) {
    call.note(
      `A confined command has none of the person's keys, logins, desktop or sockets. If it needs them, ${UNCONFINED}`,
    );
  }
  if (/^bwrap: /m.test(printed)) call.note("Confinement could not be set up, so nothing was run. Try again.");
}
