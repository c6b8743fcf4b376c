import process from "node:process";
import { createInterface } from "node:readline";
import { type Command, InvalidArgumentError, Option } from "commander";
import { asFailure } from "../platform/failure.ts";
import { stopSignal } from "../platform/stop_signal.ts";
import { overridesOf } from "./options.ts";

interface Options {
  readonly open: boolean;
  readonly port?: number;
  readonly folder?: string[];
  readonly attached?: boolean;
}

function portNumber(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("Give a number up to 65535.");
}

async function run({ open, port, folder, attached }: Options, command: Command): Promise<void> {
  const stopped = stopSignal();
  if (attached) return await (await import("../console/attached.ts")).serveAttached(stopped);
  const { WebConsole } = await import("../console/console.ts");
  const running = await WebConsole.start({ ...overridesOf(command), folders: folder }, port);
  const keys = Deno.stdin.isTerminal()
    ? createInterface({ input: process.stdin, terminal: false })
    : undefined;
  try {
    console.error(
      `The console is running. This link works once. ${
        keys ? "Enter prints another, and " : ""
      }Ctrl+C stops it.`,
    );
    console.log(running.link());
    keys?.on("line", () => console.log(running.link()));
    if (open) {
      await running.show().catch((error) => console.error(`${asFailure(error).message} Use the link above.`));
    }
    await stopped;
  } finally {
    keys?.close();
    await running.close();
  }
}

export function define(command: Command): void {
  command.description("approve, undo, audit and set up in a browser")
    .option("--folder <folder...>", "also undo in this folder, if a server was given it on its command line")
    .option("--no-open", "only print the link")
    .option("--port <number>", "listen on this loopback port instead of a free one", portNumber)
    .addOption(new Option("--attached").hideHelp())
    .action(run);
}
