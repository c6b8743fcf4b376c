import { basename, join } from "node:path";
import { sha256 } from "../../base/digest.ts";
import { asFailure, attempting, Failure } from "../../base/failure.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import type { JobContext, StagingFolder } from "../../workers/job.ts";
import { RegularFile, typeName } from "../read/regular_file.ts";
import { Walk } from "../walk/walker.ts";
import { FileSource, ZipWriter } from "./zip_library.ts";

interface Contents {
  readonly sources: readonly CheckedPath[];
  /** The archive's final place, which it must not contain. */
  readonly output: CheckedPath<"write">;
}

interface Member {
  readonly name: string;
  readonly path: string;
  readonly info: Deno.FileInfo;
}

function membersOf(
  { sources, output }: Contents,
  context: JobContext,
): { members: Member[]; notes: string[] } {
  const members: Member[] = [];
  const notes: string[] = [];
  const tops = new Map<string, string>();
  for (const path of new Set(sources)) {
    const name = basename(path) || "root";
    const info = attempting(`read ${path}`, () => Deno.lstatSync(path));
    if (path === output) throw new Failure("input", `${output} cannot be both the archive and a file in it.`);
    if (!info.isFile && !info.isDirectory) {
      throw new Failure("input", `${path} is a ${typeName(info)}, which a zip cannot hold.`);
    }
    if (tops.has(name)) {
      throw new Failure(
        "input",
        `${
          tops.get(name)
        } and ${path} would both be "${name}" in the archive. Compress their parent folders instead.`,
      );
    }
    tops.set(name, path);
    members.push({ name, path, info });
    if (info.isFile) continue;
    const walk = new Walk(path, context, { contents: true });
    for (const entry of walk) {
      const found = entry.path === output ? undefined : walk.stat(entry);
      if (found) members.push({ name: `${name}/${entry.relative}`, path: entry.path, info: found });
    }
    notes.push(...walk.notes());
  }
  return { members, notes };
}

/** `state` changes when a member comes, goes or is modified. */
export function measureSources(
  contents: Contents,
  context: JobContext,
): { files: number; bytes: number; state: string; notes: string[] } {
  const { members, notes } = membersOf(contents, context);
  const files = members.filter(({ info }) => info.isFile);
  return {
    files: files.length,
    bytes: files.reduce((sum, { info }) => sum + info.size, 0),
    state: sha256(
      files.map(({ path, info }) => `${path}\0${info.size}\0${info.mtime?.getTime()}`).join("\0"),
    ),
    notes,
  };
}

/** Writes the archive to the file "archive" in `staging`, and returns its size. */
export async function compress(
  { staging, ...contents }: Contents & { staging: StagingFolder },
  context: JobContext,
): Promise<number> {
  const { members } = membersOf(contents, context);
  const into = join(staging, "archive");
  try {
    const writer = new ZipWriter((await Deno.open(into, { write: true, createNew: true })).writable);
    for (const [i, { name, path, info }] of members.entries()) {
      if (i % 50 === 0) context.progress(`Compressing ${i + 1} of ${members.length}`);
      const options = { lastModDate: info.mtime ?? undefined, unixMode: info.mode ?? undefined };
      using file = info.isFile ? new RegularFile(path) : undefined;
      await writer.add(name, file && new FileSource(file, context.checkpoint), {
        ...options,
        directory: !file,
      });
    }
    await writer.close();
    return Deno.statSync(into).size;
  } catch (error) {
    throw asFailure(error, `write ${contents.output}`);
  }
}
