import type { RequestContext } from "./request_context.ts";

const MIN_GAP_MS = 200;
const HEARTBEAT_MS = 5000;

/** Sends progress if the request asked for it, with a heartbeat so that clients extend their time limits. */
export function progressReporter(
  { mcpReq }: RequestContext,
): { report(message: string): void; stop(): void } | undefined {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let progress = 0;
  let latest = "Working";
  let quietUntil = 0;
  const report = (message: string) => {
    latest = message;
    if (Date.now() < quietUntil) return;
    quietUntil = Date.now() + MIN_GAP_MS;
    const params = { progressToken, progress: ++progress, message };
    mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
  };
  const heartbeat = setInterval(() => report(latest), HEARTBEAT_MS);
  return {
    report,
    stop() {
      quietUntil = Infinity;
      clearInterval(heartbeat);
    },
  };
}
