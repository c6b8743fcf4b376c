/** An approved change is planned twice. The second plan takes over a document's edit if the file has the same bytes. */
import { sha256 } from "../../../base/digest.ts";
import type { Call } from "../../../gate/call.ts";
import type { JobInput, JobOutput } from "../../../workers/job.ts";

const MAX_KEPT_BYTES = 32 * 1024 * 1024;
/** Long enough for most people to answer a prompt. */
const KEPT_MS = 120_000;

type ReviseJob = "revise.text" | "revise.cells";
type Revision = JobOutput<ReviseJob>;

const sizeOf = ({ bytes, patch }: Revision): number => bytes.length + 2 * patch.length;

class Revisions {
  readonly kept = new Map<string, Revision>();
  #bytes = 0;
  #expiry: ReturnType<typeof setTimeout> | undefined;

  /** When it is full, it takes no more. Dropping the oldest would leave a large batch with no hit at all. */
  keep(key: string, revision: Revision): void {
    if (this.#bytes + sizeOf(revision) > MAX_KEPT_BYTES) return;
    this.#bytes += sizeOf(revision);
    this.kept.set(key, revision);
    clearTimeout(this.#expiry);
    this.#expiry = setTimeout(() => this.close(), KEPT_MS);
  }

  close(): void {
    clearTimeout(this.#expiry);
    this.kept.clear();
    this.#bytes = 0;
  }
}

export async function revised<N extends ReviseJob>(
  call: Call,
  job: N,
  request: JobInput<N> & JobInput<"revise.version">,
): Promise<Revision> {
  const revisions = call.server.service(Revisions);
  const key = sha256(JSON.stringify([job, request, call.server.redactor.key]));
  const kept = revisions.kept.get(key);
  if (kept && kept.replaces === await call.job("revise.version", { path: request.path })) return kept;
  const revision = await call.job(job, request) as Revision;
  revisions.keep(key, revision);
  return revision;
}
