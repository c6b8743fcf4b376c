/** The gitignore rules that apply in one folder of a repository. */
import { dirname, join, resolve, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { orUndefined } from "../../base/failure.ts";
import { isRepositoryRoot } from "../../git/root.ts";
import { realPath } from "../../platform/real_path.ts";
import { fnmatchSource } from "../../policy/fnmatch.ts";
import { excludesFilesIn } from "../../workers/global_ignore_file.ts";
import type { JobContext } from "../../workers/job.ts";
import type { Listed, Listing } from "./listing.ts";

const MAX_IGNORE_FILE_BYTES = 1024 * 1024;
const MAX_COMPILED = 2000;
const NONE: ReadonlySet<string> = new Set();

interface Compiled {
  readonly rules: Ignore;
  /** A fast prefilter: it matches every name that a rule could match. */
  readonly names: RegExp;
}

/** The rules of one ignore file. Paths are given to them with their first `base` characters cut off. */
interface Layer extends Compiled {
  readonly base: number;
}

/** Caches rules by the ignore file's text, so an edit to the file takes effect at once. */
class CompiledRules {
  readonly #known = new Map<string, Compiled>();

  of(text: string, caseBlind: boolean): Compiled {
    const known = this.#known.get(text);
    if (known) return known;
    const lines = text.split(/\r?\n/).filter((line) => line.trim() !== "" && !line.startsWith("#"));
    const names = lines.map((line, id) => fnmatchSource(lastName(line), "$", id)).join("|");
    const compiled = {
      rules: emptyRules(caseBlind).add(text),
      names: new RegExp(names || "(?!)", caseBlind ? "siu" : "su"),
    };
    if (this.#known.size >= MAX_COMPILED) this.#known.clear();
    this.#known.set(text, compiled);
    return compiled;
  }
}

/** Caches the ignored names of each indexed listing, with the layers that produced them. */
class IgnoredNames extends WeakMap<Listing, { layers: readonly Layer[]; names: ReadonlySet<string> }> {}

const emptyRules = (ignorecase: boolean): Ignore => ignore({ ignorecase, allowRelativePaths: true });

/** A pattern for the last name in a rule, widened wherever git's syntax goes beyond `*`. */
function lastName(rule: string): string {
  if (/\[[^\]]*\//.test(rule)) return "*";
  const name = rule.replace(/^!/, "").replace(/\/?\s*$/, "").split("/").at(-1) ?? "";
  const widened = name.replace(/[[\\].*/s, "*").replaceAll("?", "*") || "*";
  return /\s$/.test(rule) ? `*${widened}*` : widened;
}

/** Like git, this takes a link, or a file that it cannot read, as empty. */
function ignoreText(file: string, look = Deno.lstatSync): string {
  try {
    const { isFile, size } = look(file);
    return isFile && size <= MAX_IGNORE_FILE_BYTES ? new TextDecoder().decode(Deno.readFileSync(file)) : "";
  } catch {
    return "";
  }
}

/** The rules in `core.excludesFile`. The repository's own setting replaces the person's. */
function excludesText(repository: string, { paths, globalIgnoreFile }: JobContext): string {
  const named = excludesFilesIn(join(repository, ".git", "config"), paths.rules.home).at(-1);
  const file = named === undefined ? globalIgnoreFile : resolve(repository, named);
  if (file === globalIgnoreFile) return ignoreText(file, Deno.statSync);
  // Which names are ignored would tell what a hidden file holds.
  const real = orUndefined(() => realPath(file));
  const isOpen = real !== undefined && paths.rootOf(real) !== undefined &&
    (paths.denial(real, false)?.kind ?? "bulk") === "bulk" && !paths.linkDenial(real);
  return isOpen ? ignoreText(real) : "";
}

function relativeTo({ base }: Layer, path: string): string {
  return sep === "/" ? path.slice(base) : path.slice(base).replaceAll(sep, "/");
}

export class GitIgnore {
  /** `layers` has the innermost file first. */
  private constructor(private readonly layers: readonly Layer[]) {}

  /** The rules that `folder` inherits from the allowed folders above it. `known` is a cache. */
  static above(
    folder: string,
    context: JobContext,
    known: Map<string, GitIgnore | undefined>,
  ): GitIgnore | undefined {
    const parent = dirname(folder);
    if (parent === folder || context.paths.rootOf(parent) === undefined) return undefined;
    if (!known.has(parent)) {
      const outer = GitIgnore.above(parent, context, known);
      known.set(parent, GitIgnore.inside(parent, undefined, outer, context));
    }
    return known.get(parent);
  }

  /** The rules for the entries of `folder`, or undefined outside a repository. */
  static inside(
    folder: string,
    listing: Listing | undefined,
    outer: GitIgnore | undefined,
    context: JobContext,
  ): GitIgnore | undefined {
    const isTop = listing?.includes(".git") ?? isRepositoryRoot(folder);
    if (!isTop && !outer) return undefined;
    const { caseBlind } = context.paths.rules;
    const layers = (isTop || !outer ? [] : outer.layers).map((layer) => {
      if (!layer.names.test(folder.slice(folder.lastIndexOf(sep) + 1))) return layer;
      const path = `${relativeTo(layer, folder)}/`;
      if (!layer.rules.ignores(path)) return layer;
      // The caller entered this ignored folder on purpose, so its entries must not inherit that rule.
      const exception = `!/${path.replace(/[\\*?[]/g, "\\$&")}`;
      return { ...layer, rules: emptyRules(caseBlind).add(layer.rules).add(exception) };
    });
    const text = [
      isTop ? excludesText(folder, context) : "",
      isTop ? ignoreText(join(folder, ".git", "info", "exclude")) : "",
      listing?.includes(".gitignore") ?? true ? ignoreText(join(folder, ".gitignore")) : "",
    ].join("\n").replace(/^\n+$/, "");
    if (text !== "") {
      layers.unshift({
        ...context.singleton(CompiledRules).of(text, caseBlind),
        base: join(folder, sep).length,
      });
    }
    return new GitIgnore(layers);
  }

  /** The names to ignore in the listing of a folder, whose path `prefix` ends in a separator. */
  ignoredIn(listing: Listing, prefix: string, context: JobContext): ReadonlySet<string> {
    const { layers } = this;
    const cache = context.singleton(IgnoredNames);
    const known = cache.get(listing);
    const isSame = (layer: Layer, i: number) =>
      layer.rules === layers[i]?.rules && layer.base === layers[i].base;
    if (known?.layers.length === layers.length && known.layers.every(isSame)) return known.names;
    const ignored = listing.items.filter((item) => this.#ignores(item, prefix));
    const names = ignored.length === 0 ? NONE : new Set(ignored.map(({ name }) => name));
    cache.set(listing, { layers, names });
    return names;
  }

  #ignores({ name, kind }: Listed, prefix: string): boolean {
    for (const layer of this.layers) {
      if (!layer.names.test(name)) continue;
      const { ignored, unignored } = layer.rules.test(
        relativeTo(layer, prefix + name) + (kind === "folder" ? "/" : ""),
      );
      if (ignored || unignored) return ignored;
    }
    return false;
  }
}
