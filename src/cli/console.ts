import process from "node:process";
import { createInterface } from "node:readline";
import { type Command, Option } from "commander";
import { asFailure } from "../base/failure.ts";
import type { Runtime } from "../gate/runtime.ts";
import { stopSignal } from "../platform/stop_signal.ts";
import { parsePort, withRuntime } from "./options.ts";

interface Options {
  readonly open: boolean;
  readonly port?: number;
  readonly attached?: boolean;
}

async function serve(runtime: Runtime, { open, port }: Options, stopped: Promise<void>): Promise<void> {
  const { WebConsole } = await import("../console/console.ts");
  await using web = await WebConsole.start(runtime, port);
  const printLink = () => console.log(web.link());
  console.error("The console is running; Ctrl+C stops it. This link works once:");
  printLink();
  if (Deno.stdin.isTerminal()) {
    console.error("Press Enter for another.");
    createInterface({ input: process.stdin, terminal: false }).on("line", printLink);
  }
  if (open) {
    await web.show().catch((error) => console.error(`${asFailure(error).message} Use the link above.`));
  }
  await stopped;
}

export function define(command: Command): void {
  command.description("approve, undo, audit and set up in a browser")
    .option("--no-open", "only print the link")
    .option("--port <number>", "listen on this loopback port instead of a free one", parsePort)
    .addOption(new Option("--attached").hideHelp())
    .action(async (options: Options) => {
      const stopped = stopSignal();
      if (options.attached) await (await import("./console_attached.ts")).serveAttached(stopped);
      else await withRuntime(command, (runtime) => serve(runtime, options, stopped));
    });
}
