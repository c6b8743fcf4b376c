/** A mask or a read-only mount cannot be deleted, so a folder that holds one would be left half removed. */
import { dirname, relative, resolve } from "node:path";
import { Failure, orUndefined } from "../base/failure.ts";
import { entryAt } from "../base/presence.ts";
import type { Call } from "../gate/call.ts";
import { expandHome, isWithin } from "../platform/paths.ts";
import { realEntryPath } from "../platform/real_path.ts";
import { fnmatch } from "../policy/fnmatch.ts";
import { DISK } from "../platform/disk.ts";
import type { ExaminedCommand } from "./check.ts";
import { Confinement } from "./confinement/confinement.ts";
import { isHiding } from "./confinement/mask_jobs.ts";
import { findFlag, operandsOf } from "./verdicts/arguments.ts";
import type { Word } from "./verdicts/script.ts";
import type { Finding } from "./verdicts/verdict.ts";

function removedBy({ command }: Finding): Word[] {
  const args = command?.args ?? [];
  if (command?.program === "rm") return findFlag(args, "-r -R --recursive") ? operandsOf(args) : [];
  const isWorktree = command?.program === "git" && args[0]?.text === "worktree" && args[1]?.text === "remove";
  return isWorktree ? operandsOf(args.slice(2)) : [];
}

/**
 * The folders in which a line that does nothing but delete gets no masks: it can show nothing of a hidden file,
 * and history keeps them. Throws if a folder could be removed only in part.
 */
export async function wholeRemovals(command: ExaminedCommand, call: Call): Promise<string[]> {
  const { verdict: { findings }, needs, folder, unconfined, script, verdict } = command;
  const words = unconfined === undefined ? findings.flatMap(removedBy) : [];
  if (words.length === 0) return [];
  const { rules } = call.paths;
  const isUnder = (path: string, tops: readonly string[]) =>
    tops.some((top) => isWithin(path, top, rules.os));
  const entered = findings.flatMap(({ reading }) => reading?.enters ?? []);
  const base = entered.reduce((from, name) => resolve(from, expandHome(name, rules)), folder);
  const targets = words.flatMap(({ kind, text }) => {
    const path = resolve(base, expandHome(text, rules));
    if (kind !== "glob") return kind === "literal" ? [path] : [];
    const pattern = relative(dirname(path), path);
    return DISK.list(dirname(path)).map(({ name }) => name)
      .filter((name) =>
        fnmatch(pattern, false).test(name) && name.startsWith(".") === pattern.startsWith(".")
      )
      .map((name) => resolve(dirname(path), name));
  }).flatMap((path) => orUndefined(() => realEntryPath(path)) ?? [])
    .filter((path) => DISK.facts(path)?.isDirectory && isUnder(path, needs.writes));

  const refuse = (why: string) => new Failure("refused", `Nothing was run, because ${why}`);
  const fixed = [...rules.readonly, ...rules.state].find((path) =>
    isUnder(path, targets) && DISK.isPresent(path)
  );
  if (fixed) throw refuse(`${fixed} cannot be removed, and the rest would be lost around it.`);
  const top = targets.find((path) => !isUnder(dirname(path), needs.writes));
  if (top) {
    throw refuse(
      `a command cannot remove the project that it runs in. Run it from ${dirname(top)}, if that is allowed.`,
    );
  }

  const masks = (await call.server.service(Confinement).marks())
    .filter(({ kind, path }) => isHiding(kind) && isUnder(path, targets) && !needs.tracked.includes(path));
  const closed = masks.find(({ kind, path, isFolder }) =>
    kind === "closed" && (isFolder || entryAt(path)?.isFile)
  );
  if (closed) throw refuse(`${closed.path} is closed to commands, and the rest would be lost around it.`);
  const isSystem = (path: string) => /^\/(usr\/)?bin\/|^\/opt\/homebrew\//.test(path);
  const onlyDeletes = script.steps.every(({ type }) => type === "command") &&
    needs.programs.every(isSystem) &&
    call.tool === "sh_exec" &&
    verdict.findings.every((each) =>
      each.command?.args.every(({ kind }) => kind !== "dynamic") && !each.command.name.text.includes("/") &&
      (removedBy(each).length > 0 || /^(cd|echo|ls|mkdir|true|pwd)$/.test(each.command.program))
    );
  if (masks[0] && !onlyDeletes) {
    throw refuse(
      `${
        masks[0].path
      } is hidden, and would be left behind. A line that only deletes, with sh_exec, can remove it too.`,
    );
  }
  return masks.length > 0 ? targets : [];
}
