import type { Call } from "../gate/call.ts";

const PROGRESS_SECONDS = 5;

/** Keeps a client from giving up on a command that is slow and silent. */
export async function whileReporting<T>(call: Call, work: () => Promise<T>): Promise<T> {
  let seconds = 0;
  const report = () => call.progress(`Running for ${seconds += PROGRESS_SECONDS} s`);
  const timer = setInterval(report, PROGRESS_SECONDS * 1000);
  try {
    return await work();
  } finally {
    clearInterval(timer);
  }
}
