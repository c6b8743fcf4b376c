/** The console that a server starts for itself. See approval/console_link.ts for the other end. */
import process from "node:process";
import { createInterface } from "node:readline";
import type { OpenReply, OpenRequest } from "../approval/console_link.ts";
import { asFailure } from "../platform/failure.ts";
import { WebConsole } from "./console.ts";

const CHECK_MS = 5000;

/** Opens the browser for each request on standard input, and ends when its page has been left. */
export async function serveAttached(stopped: Promise<void>): Promise<void> {
  let running: WebConsole | undefined;
  const abandoned = Promise.withResolvers<void>();
  const timer = setInterval(() => running?.abandoned && abandoned.resolve(), CHECK_MS);
  const requests = createInterface({ input: process.stdin });
  // The server may be gone before it has read a reply.
  process.stdout.on("error", () => {});

  async function answerRequests(): Promise<void> {
    for await (const line of requests) {
      let reply: OpenReply = {};
      try {
        const { overrides, target }: OpenRequest = JSON.parse(line);
        running ??= await WebConsole.start(overrides);
        await running.show(target);
      } catch (error) {
        reply = { problem: asFailure(error).message };
      }
      process.stdout.write(`${JSON.stringify(reply)}\n`);
    }
    if (running) await abandoned.promise;
  }

  await Promise.race([answerRequests(), abandoned.promise, stopped]);
  clearInterval(timer);
  requests.close();
  await running?.close();
}
