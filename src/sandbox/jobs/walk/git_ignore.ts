/** Git's ignore rules, as they stand in one folder of a repository. */
import { dirname, join, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import type { JobContext } from "../../job.ts";

const MAX_IGNORE_FILE_BYTES = 1024 * 1024;

/** The rules of one ignore file. Paths are given to it with their first `base` characters cut off. */
interface Layer {
  readonly base: number;
  readonly rules: Ignore;
}

/** Like git, this follows no link, and takes a file that it cannot read as empty. */
function ignoreText(file: string, look = Deno.lstatSync): string {
  try {
    const { isFile, size } = look(file);
    return isFile && size <= MAX_IGNORE_FILE_BYTES ? new TextDecoder().decode(Deno.readFileSync(file)) : "";
  } catch {
    return "";
  }
}

function exists(path: string): boolean {
  try {
    return Boolean(Deno.lstatSync(path));
  } catch {
    return false;
  }
}

const below = ({ base }: Layer, path: string): string => path.slice(base).replaceAll(sep, "/");

export class GitIgnore {
  /** `layers` has the innermost file first. */
  private constructor(private readonly layers: readonly Layer[]) {}

  /** The rules that reach `folder` from the allowed folders above it. */
  static above(folder: string, context: JobContext): GitIgnore | undefined {
    const parent = dirname(folder);
    if (parent === folder || context.paths.rootOf(parent) === undefined) return undefined;
    const holds = (name: string) => exists(join(parent, name));
    return GitIgnore.inside(parent, holds, GitIgnore.above(parent, context), context);
  }

  /** The rules for the entries of `folder`, or undefined outside a repository. */
  static inside(
    folder: string,
    holds: (name: string) => boolean,
    outer: GitIgnore | undefined,
    { paths, globalIgnoreFile }: JobContext,
  ): GitIgnore | undefined {
    const isTop = holds(".git");
    if (!isTop && !outer) return undefined;
    const texts = [
      isTop ? ignoreText(globalIgnoreFile, Deno.statSync) : "",
      isTop ? ignoreText(join(folder, ".git", "info", "exclude")) : "",
      holds(".gitignore") ? ignoreText(join(folder, ".gitignore")) : "",
    ].filter((text) => text !== "");
    const create = () => ignore({ ignorecase: paths.rules.caseBlind, allowRelativePaths: true });
    const layers = (isTop || !outer ? [] : outer.layers).map((layer) => {
      const path = `${below(layer, folder)}/`;
      if (!layer.rules.ignores(path)) return layer;
      // The walk is in this folder all the same, so its entries are judged by their own names.
      return { ...layer, rules: create().add(layer.rules).add(`!/${path.replace(/[\\*?[]/g, "\\$&")}`) };
    });
    if (texts.length > 0) {
      layers.unshift({ base: join(folder, sep).length, rules: create().add(texts.join("\n")) });
    }
    return new GitIgnore(layers);
  }

  ignores(path: string, isFolder: boolean): boolean {
    for (const layer of this.layers) {
      const { ignored, unignored } = layer.rules.test(below(layer, path) + (isFolder ? "/" : ""));
      if (ignored || unignored) return ignored;
    }
    return false;
  }
}
