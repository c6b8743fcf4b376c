/** An approved change is planned twice. The second plan takes over a document's edit if the file has the same bytes. */
import { sha256 } from "../../../base/digest.ts";
import { Memo } from "../../../base/memo.ts";
import type { Call } from "../../../gate/call.ts";
import type { JobInput, JobOutput } from "../../../workers/job.ts";

type ReviseJob = "revise.text" | "revise.cells";
type Revision = JobOutput<ReviseJob>;

class Revisions extends Memo<Revision> {}

export async function revised<N extends ReviseJob>(
  call: Call,
  job: N,
  request: JobInput<N> & JobInput<"revise.version">,
): Promise<Revision> {
  const revisions = call.server.service(Revisions);
  const keyNow = () => sha256(JSON.stringify([job, request, call.server.redactor.key]));
  const kept = revisions.get(keyNow());
  if (kept && kept.replaces === await call.job("revise.version", { path: request.path })) return kept;
  // The config may have changed while the file was hashed.
  const key = keyNow();
  const revision = await call.job(job, request) as Revision;
  revisions.set(key, revision, revision.bytes.length + 2 * revision.patch.length);
  return revision;
}
