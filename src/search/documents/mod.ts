/** The job that searches documents. It extracts the text of those that are new or have changed. */
import { Failure } from "../../base/failure.ts";
import { documentKind } from "../../files/document_kind.ts";
import { RegularFile } from "../../files/read/regular_file.ts";
import { Stamp, type StampJson, Stamps } from "../../platform/stamp.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import type { JobContext } from "../../workers/job.ts";
import { MAX_FILE_BYTES } from "../../documents/document.ts";
import { type Hit, hitsIn, LastPattern, type MatchRequest } from "../contents/hits.ts";
import { Lines } from "../contents/lines.ts";
import { TimeLimit } from "../contents/time_limit.ts";
import { type DocumentText, extract } from "./extract.ts";
import { spelledToMatch } from "./variants.ts";

/** What was read from one version of a document. */
export interface Extract {
  readonly stamp: StampJson;
  readonly sha256: string;
  readonly content: DocumentText | null;
}

export interface DocumentToSearch {
  readonly path: CheckedPath;
  readonly relative: string;
  readonly kept?: Extract;
}

export interface DocumentOutcome {
  readonly hits: Hit[];
  readonly skipped?: "unreadable" | "document";
  /** To be kept in place of what was. */
  readonly fresh?: Extract;
}

/** Answers for as many of the first documents as takes at most one extraction, which is the first one's. */
export async function search(
  { documents, ...request }: MatchRequest & { readonly documents: readonly DocumentToSearch[] },
  context: JobContext,
): Promise<DocumentOutcome[]> {
  const outcomes: DocumentOutcome[] = [];
  const texts: { relative: string; content: DocumentText; hits: Hit[] }[] = [];
  for (const document of documents) {
    context.checkpoint();
    let current;
    try {
      current = await currentExtract(document, outcomes.length === 0, context);
    } catch (error) {
      context.checkpoint();
      if (error instanceof Failure && error.kind === "internal") throw error;
      outcomes.push({ hits: [], skipped: "unreadable" });
      continue;
    }
    if (current === undefined) break;
    const { content } = current, hits: Hit[] = [];
    outcomes.push({
      hits,
      skipped: content ? undefined : "document",
      fresh: current === document.kept ? undefined : current,
    });
    if (content) texts.push({ relative: document.relative, content, hits });
  }

  const pattern = context.singleton(LastPattern).of(request);
  const characters = texts.reduce((sum, { content }) => sum + content.text.length, 0);
  let name = "", room = request.limit + 1;
  context.singleton(TimeLimit).run(2 * characters, () => name, () => {
    for (const { relative, content, hits } of texts) {
      name = relative;
      const lines = new Lines(spelledToMatch(content.text, pattern, context.redactor), context.redactor);
      const found = hitsIn(relative, lines, { ...request, compiled: pattern, room });
      for (const hit of withPlaces(found, content)) hits.push(hit);
      if ((room -= hits.length) <= 0) break;
    }
  });
  return outcomes;
}

/** Undefined if that takes an extraction, and `mayExtract` is false. */
async function currentExtract(
  { path, kept }: DocumentToSearch,
  mayExtract: boolean,
  context: JobContext,
): Promise<Extract | undefined> {
  // Taken before the content is read, so that a change in between shows next time.
  const stamp = context.singleton(Stamps).of(path);
  if (kept && Stamp.fromJSON(kept.stamp).provesUnchanged(stamp)) return kept;
  using file = new RegularFile(path);
  const kind = documentKind(path);
  const version = { stamp: stamp.toJSON(), sha256: file.size > MAX_FILE_BYTES ? "" : file.sha256(context) };
  if (kept?.sha256 === version.sha256) return { ...version, content: kept.content };
  return mayExtract && kind ? { ...version, content: await extract(file, kind, context) } : undefined;
}

function withPlaces(hits: readonly Hit[], content: DocumentText): Hit[] {
  const places = hits.some(({ line }) => line) ? content.places.split("\n") : [];
  const placed = (line: NonNullable<Hit["line"]>) => ({ ...line, place: places[line.number - 1] });
  return hits.map((hit) => ({ ...hit, line: hit.line && placed(hit.line), around: hit.around?.map(placed) }));
}
