/** Searches the documents that a walk has found. Each extract is kept at once, so a later search goes on from there. */
import { counted } from "../../base/wording.ts";
import { documentKind } from "../../files/document_kind.ts";
import { addSkipped, nothingSkipped } from "../../files/walk/skipped.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import type { Hit, MatchRequest } from "../contents/hits.ts";
import { type ParallelRunner, someOf } from "../parallel_runner.ts";
import { inWalkOrder, type WalkResults } from "../walk_results.ts";
import type { DocumentToSearch } from "./mod.ts";
import { TextCache } from "./text_cache.ts";

const BATCH_DOCUMENTS = 64;
const BATCH_CHARACTERS = 1024 * 1024;
/** How far a worker may get ahead of the order of results, which can end a search early. */
const LOOK_AHEAD = 64;
/** A document that has had this long is passed over from then on. It would use up every search's time. */
const HOPELESS_MS = 30_000;

const isPdf = ({ path }: DocumentToSearch): boolean => documentKind(path) === "pdf";

/** By path. A server forgets them when it ends, since the machine may only have been busy. */
class SlowDocuments {
  readonly paths = new Set<string>();
}

/** Adds the hits in `results.documents` to `results`. */
export async function searchDocuments(
  runner: Pick<ParallelRunner, "call" | "finish">,
  { root, ...request }: MatchRequest & { readonly root: CheckedPath },
  results: WalkResults<Hit>,
): Promise<void> {
  const { call } = runner;
  const cache = call.server.service(TextCache);
  const slow = call.server.service(SlowDocuments).paths;
  const skipped = nothingSkipped();
  const backwards = (a: DocumentToSearch, b: DocumentToSearch) => inWalkOrder(b.relative, a.relative);
  const all: DocumentToSearch[] = results.documents.toSorted(backwards);
  const isWanted = ({ relative }: DocumentToSearch) => results.mayStillCount(relative);
  /** The next is last. */
  const waiting = all.filter(({ path }) => !slow.has(path));
  const unreached = new Set(waiting);
  const started = new Map<DocumentToSearch, number>();
  for (const { path, relative } of all) if (slow.has(path)) addSkipped(skipped, "slow", [relative]);

  const places = new Map(waiting.map((document, i) => [document, i]));

  /** Whether each free worker last read a PDF. The pool hands out the one that became free last. */
  const freeWorkers: boolean[] = [];

  /** A worker keeps to PDFs or to the rest if it can, since loading either reader takes as long as ten documents. */
  function takeForExtraction(): DocumentToSearch[] {
    const wantsPdf = freeWorkers.pop() ?? !started.keys().some(isPdf);
    const placeOf = (document?: DocumentToSearch) => (document && places.get(document)) ?? 0;
    // Documents that have been taken count too, or the next in order could be put off without end.
    const farthest = placeOf(waiting.at(-1)) - LOOK_AHEAD;
    const near = waiting.slice(-LOOK_AHEAD).filter((document) => placeOf(document) > farthest);
    const index = near.findLastIndex((document) => isPdf(document) === wantsPdf && isWanted(document));
    return waiting.splice(index < 0 ? -1 : index - near.length, 1);
  }

  await runner.finish<{ document: DocumentToSearch; kept: DocumentToSearch["kept"] }[]>({
    next() {
      const batch = [];
      for (
        let size = 0, document;
        size < BATCH_CHARACTERS && batch.length < BATCH_DOCUMENTS && (document = waiting.at(-1));
      ) {
        if (!isWanted(document)) break;
        const kept = cache.get(document.path);
        if (!kept && batch.length > 0) break;
        if (!kept) {
          return takeForExtraction().map((document) => ({ document, kept: cache.get(document.path) }));
        }
        batch.push({ document, kept });
        waiting.pop();
        size += kept.content?.text.length ?? 0;
      }
      return batch.length > 0 ? batch : undefined;
    },
    async work(batch, signal) {
      if (batch[0]) started.set(batch[0].document, performance.now());
      const documents = batch.map(({ document, kept }) => ({ ...document, kept }));
      const outcomes = await call.job("documentSearch.search", { ...request, documents }, { signal });
      if (batch[0] && !batch[0].kept) freeWorkers.push(isPdf(batch[0].document));
      batch.forEach(({ document }, i) => {
        const outcome = outcomes[i];
        started.delete(document);
        if (outcome === undefined) return waiting.push(document);
        unreached.delete(document);
        if (outcome.fresh) cache.set(document.path, outcome.fresh);
        if (outcome.skipped) addSkipped(skipped, outcome.skipped, [document.relative]);
        results.addFound(outcome.hits);
      });
      if (outcomes.length < batch.length) waiting.sort(backwards);
    },
    status: () => `Reading documents: ${all.length - unreached.size} of ${all.length}`,
    unfinished() {
      for (const [{ path }, since] of started) if (performance.now() - since > HOPELESS_MS) slow.add(path);
      const names = [...unreached].filter(isWanted).reverse().map(({ relative }) => relative);
      return `${counted(names.length, "document")} not reached: ${
        someOf(names)
      }. Search again to go on from there`;
    },
  });
  results.skipped.push(skipped);
  await cache.forgetDeleted(root, new Set(all.map(({ path }) => path)));
}
