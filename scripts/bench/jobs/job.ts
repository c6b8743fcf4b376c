/** A whole job, and the record of one server doing it. */
import { Buffer } from "node:buffer";
import { ROOT, run } from "../../ship/project.ts";
import { captured, timed } from "../measure.ts";
import type { Server } from "../server.ts";

/** The jobs' inputs come from this commit, so that figures stay comparable. */
const COMMIT = "ea28037f3219b5b6df8f99cfccd52bc633edd04c";

export async function checkOut(folder: string): Promise<void> {
  await run("git", ["clone", "--quiet", "--shared", "--no-checkout", ROOT, folder]);
  await run("git", ["checkout", "--quiet", COMMIT], { cwd: folder });
}

export interface RecordedCall {
  readonly tool: string;
  readonly ms: number;
  /** Of the result's text. */
  readonly bytes: number;
}

export class Session {
  readonly calls: RecordedCall[] = [];
  /** How many of the calls came before the job's last part. */
  callsBeforeLastPart = 0;

  constructor(private readonly server: Server, readonly folder: string) {}

  async call(tool: string, args: Record<string, unknown>): Promise<string> {
    const { ms, answer } = await timed(() => this.server.call(tool, args));
    this.calls.push({ tool, ms, bytes: Buffer.byteLength(answer) });
    return answer;
  }

  startLastPart(): void {
    this.callsBeforeLastPart = this.calls.length;
  }

  /** What a command prints when Desktop Commander runs it in the folder. */
  async commanderShell(command: string): Promise<string> {
    const text = await this.call("start_process", {
      command: `cd '${this.folder}' && ${command}`,
      timeout_ms: 30_000,
    });
    if (!/\n(🔄|⏳) Process .*$/.test(text)) {
      return text.replace(/^.*\nInitial output:\n|\n✅ Process .*$/g, "");
    }
    // It returns early if a piece of the output happens to end like a prompt, as in ">".
    const pid = Number(/PID (\d+)/.exec(text)?.[1]);
    while (true) {
      const later = await this.call("read_process_output", { pid, timeout_ms: 5 });
      const [, whole] = /^.*\n\n([^]*)\n✅ Process completed.*$/.exec(later) ?? [];
      if (whole !== undefined) return whole;
    }
  }
}

/** Knows only the request, the folder and what its own calls return. Gives what it would tell the person. */
export type Route = (session: Session) => Promise<unknown>;

export interface Job {
  readonly name: string;
  /** If set, the job is also reported under this name without its last part. */
  readonly shortened?: string;
  /** Makes a new copy of the input. */
  prepare(folder: string): Promise<void>;
  readonly routes: { readonly ours: Route; readonly filesystem: Route; readonly commander: Route };
  /** The only part that server-filesystem can do. It is then not compared with. */
  readonly filesystemOnly?: string;
  /** Throws unless the answer and the files are right. */
  check(folder: string, answer: unknown, isPartial: boolean): Promise<void>;
}

/** A result without the notes in brackets at its end. */
export function withoutNotes(text: string): string {
  return text.replace(/(\n\[.*\])+$/, "");
}

/** The text of each file in an answer of server-filesystem's `read_multiple_files`. */
export async function filesystemRead(session: Session, paths: string[]): Promise<Map<string, string>> {
  let rest = await session.call("read_multiple_files", { paths });
  return new Map(paths.map((path, i) => {
    const end = i + 1 < paths.length ? rest.indexOf(`\n\n---\n${paths[i + 1]}:\n`) : rest.length - 1;
    const text = rest.slice(`${path}:\n`.length, end);
    rest = rest.slice(end + "\n\n---\n".length);
    return [path, text];
  }));
}

/** Reads every file that matches a glob, since server-filesystem cannot search contents. */
export async function filesystemReadAll(
  session: Session,
  path: string,
  pattern: string,
): Promise<Map<string, string>> {
  const found = await session.call("search_files", { path, pattern, excludePatterns: [".git"] });
  return filesystemRead(session, found.split("\n"));
}

/** `edit_file` replaces one match for each edit, so each line that changes is an edit. */
export async function filesystemReplace(
  session: Session,
  files: ReadonlyMap<string, string>,
  replaced: (line: string) => string,
): Promise<void> {
  for (const [path, text] of files) {
    const edits = text.split("\n").map((oldText) => ({ oldText, newText: replaced(oldText) }))
      .filter(({ oldText, newText }) => oldText !== newText);
    if (edits.length > 0) await session.call("edit_file", { path, edits });
  }
}

/** As `path:number`, sorted. */
export function matchingLines(files: Iterable<[string, string]>, pattern: RegExp): string[] {
  return [...files].flatMap(([path, text]) =>
    text.split("\n").flatMap((line, i) => pattern.test(line) ? [`${path}:${i + 1}`] : [])
  ).sort();
}

/** The same, from a search's output. */
export function placesIn(matches: string): string[] {
  return captured(matches, /^([^:\n]+:\d+):/gm);
}
