/** Which file a command's name stands for. */
import { basename, resolve } from "node:path";
import { findProgramOrAlias } from "../platform/execution_aliases.ts";
import { expandHome } from "../platform/paths.ts";
import { type Environment, isReplaceable } from "../platform/programs.ts";
import { realIfVisible } from "../platform/real_path.ts";
import { selfLaunch } from "../platform/self.ts";
import type { PathPolicy } from "../policy/paths.ts";
import type { Resolved } from "./verdicts/verdict.ts";

/** Whether a path is that of this server's executable or main script. */
export function isOurselves(path: string): boolean {
  const { command, args } = selfLaunch();
  return path === (args.at(-1) ?? command);
}

export class Programs {
  /** The real path of each program that was asked about. */
  readonly found = new Set<string>();
  readonly #resolved = new Map<string, Resolved | undefined>();

  constructor(
    private readonly paths: PathPolicy,
    private readonly env: Environment,
    private readonly folder: string,
  ) {}

  resolve(name: string): Resolved | undefined {
    if (!this.#resolved.has(name)) this.#resolved.set(name, this.#lookUp(name));
    return this.#resolved.get(name);
  }

  #lookUp(name: string): Resolved | undefined {
    // Merely looking at a network path makes Windows log in to that host.
    if (/^[\\/]{2}/.test(name)) return undefined;
    const listed = findProgramOrAlias(basename(name), this.env);
    const isBare = basename(name) === name;
    const spelled = expandHome(name, this.paths.rules);
    const program = isBare ? listed : findProgramOrAlias(resolve(this.folder, spelled), this.env);
    if (program === undefined) return undefined;
    const path = realIfVisible(program);
    this.found.add(path);
    // A relative path leads elsewhere after a `cd`, and one with ".." after a link.
    const isFixed = isBare || resolve(spelled) === spelled;
    const onPath = isFixed && listed !== undefined && realIfVisible(listed) === path;
    return { path, onPath, ours: isOurselves(path), writable: isReplaceable(this.paths, program) };
  }
}
