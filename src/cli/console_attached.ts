/** The console that a server starts for itself. See approval/console_link.ts for the other end. */
import process from "node:process";
import { createInterface } from "node:readline";
import type { ConsoleTarget, OpenReply, OpenRequest } from "../approval/console_link.ts";
import { asFailure } from "../base/failure.ts";
import { loadSettings } from "../config/load.ts";
import { WebConsole } from "../console/console.ts";
import { running } from "./options.ts";

type Requests = AsyncIterator<string>;

const reply = (answer: OpenReply): void => void process.stdout.write(`${JSON.stringify(answer)}\n`);
const replyWith = (error: unknown): void => reply({ problem: asFailure(error).message });

async function next(requests: Requests): Promise<OpenRequest | undefined> {
  const { done, value } = await requests.next();
  return done ? undefined : JSON.parse(value);
}

async function showEach(web: WebConsole, first: ConsoleTarget, requests: Requests): Promise<void> {
  for (let target: ConsoleTarget | undefined = first; target; target = (await next(requests))?.target) {
    await web.show(target).then(() => reply({}), replyWith);
  }
}

/** Opens the browser for each request on standard input. It ends when its page has been left, not its server. */
export async function serveAttached(stopped: Promise<void>): Promise<void> {
  // The server may be gone before it has read a reply.
  process.stdout.on("error", () => {});
  const requests = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  const first = await Promise.race([next(requests), stopped]);
  if (!first) return;
  try {
    await running(loadSettings(first.overrides), "cli", async (runtime) => {
      await using web = await WebConsole.start(runtime);
      const ended = Promise.race([web.abandoned(), stopped]);
      await Promise.race([showEach(web, first.target, requests).then(() => ended), ended]);
    });
  } catch (error) {
    replyWith(error);
  }
}
