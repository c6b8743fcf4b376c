/** The rules of the source tree. They work on text, so that a test can hand them a file that breaks one. */
import { posix } from "node:path";
import { DIRECT_IO } from "./direct_io.ts";

/** The text of each file under `src/`, by its path from there. */
export type Source = ReadonlyMap<string, string>;

interface Import {
  readonly file: string;
  readonly typesOnly: boolean;
  readonly isDynamic: boolean;
}

const IMPORT = /(?:^(?:import|export) (type )?[^;]*?from |^import |(import\(\s*))"(\.[^"]+)"/gm;
/** Deno's file calls, Node's, and our own thin wrappers of them. */
const FILE_CALL =
  /\bDeno\.(open|create|read(Text)?File|write(Text)?File|readDir|readLink|realPath|l?stat|mkdir|makeTemp\w+?|remove|rename|copyFile|link|symlink|chmod|chown|truncate|utime|watchFs)(Sync)?\b|\bDeno\b(?!\.)(?=\s*[;,)[])|"node:(fs|sqlite)\b|\/(own_files|open_file|real_path|presence|text_file)\.ts"/;
const OTHER_IO = /\bDeno\.|"node:(fs|net|child_process|sqlite)/;
/** The files that may call a path checked: the gate's effects, and the jobs that find paths by themselves. */
const MAKES_CHECKED_PATHS = /^(gate\/path_effects\.ts$|files\/|search\/|documents\/|changes\/)/;

function importsOf(file: string, source: Source): Import[] {
  return [...(source.get(file) ?? "").matchAll(IMPORT)].map(([, type, dynamic, path = ""]) => ({
    file: posix.join(posix.dirname(file), path),
    typesOnly: type !== undefined,
    isDynamic: dynamic !== undefined,
  })).filter((other) => source.has(other.file));
}

const folderOf = (file: string): string | undefined => /^([^/]+)\//.exec(file)?.[1];

/**
 * The lines of a folder's `imports.txt`. Each names a folder or a file. "type " before it allows only its
 * types, and " for FOLDER" after it allows it only there.
 */
function allowedIn(folder: string, source: Source): string[] | undefined {
  return source.get(`${folder}/imports.txt`)?.split("\n").filter((line) => /^\w/.test(line));
}

/** The first circle in a graph, as the names along it. */
function circleIn(nodes: Iterable<string>, next: (node: string) => string[]): string[] {
  const done = new Set<string>();
  const visit = (node: string, trail: string[]): string[] => {
    if (trail.includes(node)) return [[...trail.slice(trail.indexOf(node)), node].join(" -> ")];
    if (done.has(node)) return [];
    done.add(node);
    return next(node).flatMap((other) => visit(other, [...trail, node]));
  };
  return [...nodes].flatMap((node) => visit(node, [])).slice(0, 1);
}

function forbiddenImports(file: string, source: Source): string[] {
  const folder = folderOf(file);
  if (folder === undefined) return [];
  const allowed = allowedIn(folder, source)?.map((line) => line.split(" for "))
    .flatMap(([line = "", only = ""]) => file.startsWith(only) ? [line] : []);
  if (allowed === undefined) return [`${folder}/ has no imports.txt`];
  return importsOf(file, source).filter((other) =>
    ![`${folder}/`, ...allowed].some((line) =>
      other.file.startsWith(line) || (other.typesOnly && `type ${other.file}`.startsWith(line))
    )
  ).map((other) => `${file} imports ${other.file}, which ${folder}/imports.txt does not list`);
}

function forbiddenCode(file: string, text: string): string[] {
  return [
    /^(export )?(let|var) /m.test(text) && "has a mutable global",
    file.startsWith("policy/") && OTHER_IO.test(text) && "does I/O, which the policy must not",
    file.startsWith("tools/") && FILE_CALL.test(text) && !(file in DIRECT_IO) &&
    "makes a direct file call: use a job, or give the reason in scripts/architecture/direct_io.ts",
    file in DIRECT_IO && !FILE_CALL.test(text) && "makes no file call: take it out of direct_io.ts",
    /\bas (unknown as )?(readonly )?Checked(Path|Name)\b/.test(text) && !MAKES_CHECKED_PATHS.test(file) &&
    "calls a path checked, which only the gate and the jobs may",
  ].flatMap((problem) => problem ? [`${file} ${problem}`] : []);
}

/** One sentence for each broken rule. */
export function violations(source: Source): string[] {
  const code = [...source].filter(([file]) => /\.tsx?$/.test(file));
  const files = code.map(([file]) => file);
  const foldersAllowed = (folder: string) =>
    (allowedIn(folder, source) ?? []).flatMap((line) => folderOf(line.replace(/^type /, "")) ?? []);
  const loadedWith = (file: string) =>
    importsOf(file, source).filter((other) => !other.typesOnly && !other.isDynamic).map(({ file }) => file);
  return [
    ...new Set(files.flatMap((file) => forbiddenImports(file, source))),
    ...code.flatMap(([file, text]) => forbiddenCode(file, text)),
    ...circleIn(files.flatMap((file) => folderOf(file) ?? []), foldersAllowed)
      .map((circle) => `Folders may import each other in a circle: ${circle}`),
    ...circleIn(files, loadedWith).map((circle) => `A module needs itself in order to load: ${circle}`),
  ];
}
