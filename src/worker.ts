/** The entry point of a worker. It runs one job at a time, with only the permissions that it was given. */
import { asFailure } from "./base/failure.ts";
import { releaseMemory } from "./base/memory.ts";
import { JOB_MODULES } from "./jobs.ts";
import { DISK } from "./platform/disk.ts";
import { PathPolicy } from "./policy/paths.ts";
import { Redactor } from "./policy/redactor.ts";
import {
  type JobContext,
  type JobReply,
  type JobRequest,
  Stop,
  stopFailure,
  type WorkerSetup,
} from "./workers/job.ts";
import { Mailbox } from "./workers/mailbox.ts";

type Job = (input: unknown, context: JobContext) => unknown;

const port = self as unknown as Pick<MessagePort, "onmessage"> & { postMessage(reply: JobReply): void };
const loaded = new Map<string, Job>();

async function load(name: string): Promise<Job> {
  const [module, exported = ""] = name.split(".");
  const job =
    (await JOB_MODULES[module as keyof typeof JOB_MODULES]() as Record<string, unknown>)[exported] as Job;
  loaded.set(name, job);
  return job;
}

function contextFor(
  { rules, redactionKey, historyFolder, globalIgnoreFile, stop, pooled }: WorkerSetup,
  linkedCredentials: Set<string>,
  mailbox: Mailbox,
): JobContext {
  const instances = new Map<unknown, object>();
  function singleton<T extends object>(kind: new () => T): T {
    if (!instances.has(kind)) instances.set(kind, new kind());
    return instances.get(kind) as T;
  }
  return {
    paths: new PathPolicy(rules, DISK, linkedCredentials),
    redactor: new Redactor(redactionKey),
    historyFolder,
    globalIgnoreFile,
    progress(progress) {
      // The reply must not overtake this.
      mailbox.putReply(undefined);
      port.postMessage({ progress });
    },
    checkpoint() {
      const reason = Atomics.load(stop, 0);
      if (reason !== Stop.No) throw stopFailure(reason);
    },
    shouldYield: () => pooled !== undefined && Atomics.load(pooled.yieldFlag, 0) === 1,
    singleton,
  };
}

// No stack ever leaves a worker, and taking one is most of what it costs to find that a file is missing.
Error.stackTraceLimit = 0;

port.onmessage = async ({ data: setup }: MessageEvent<WorkerSetup>) => {
  const credentials = new Set<string>();
  const mailbox = new Mailbox(setup.mailbox);
  const context = contextFor(setup, credentials, mailbox);
  async function answer({ job, input, within, linkedCredentials }: JobRequest): Promise<JobReply> {
    for (const identity of linkedCredentials) credentials.add(identity);
    const run = loaded.get(job) ?? await load(job);
    const scoped = within === undefined ? context : { ...context, paths: context.paths.within(within) };
    return { output: await run(input, scoped) };
  }
  port.onmessage = async ({ data }: MessageEvent<JobRequest>) => {
    for (let request: JobRequest | undefined = data; request !== undefined;) {
      let isListening: boolean;
      try {
        isListening = send(await answer(request));
      } catch (error) {
        const { kind, message } = asFailure(error);
        isListening = send({ failure: kind, message });
      }
      request = isListening ? mailbox.takeRequest() : undefined;
    }
  };
  /** True if it went through the mailbox. */
  function send(reply: JobReply): boolean {
    if (mailbox.putReply(reply)) return true;
    port.postMessage(reply);
    return false;
  }
  // If this fails, so does the job, which says why.
  if (setup.pooled) await load(setup.pooled.expected).catch(() => {});
  if (setup.pooled?.isSpare) releaseMemory();
  port.postMessage({ ready: true });
};
