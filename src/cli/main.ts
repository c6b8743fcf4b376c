import { Command, CommanderError } from "commander";
import { asFailure } from "../base/failure.ts";
import { NAME, VERSION } from "../platform/self.ts";
import { addSettingsOptions } from "./options.ts";

const USAGE_ERROR = 2;

/** Only the subcommand that runs is loaded. */
const SUBCOMMANDS: Readonly<Record<string, () => Promise<{ define(command: Command): void }>>> = {
  serve: () => import("./serve.ts"),
  init: () => import("./init.ts"),
  install: () => import("./install.ts"),
  uninstall: () => import("./uninstall.ts"),
  doctor: () => import("./doctor.ts"),
  config: () => import("./config.ts"),
  approve: () => import("./approve.ts"),
  console: () => import("./console.ts"),
  history: () => import("./history.ts"),
  undo: () => import("./undo.ts"),
  audit: () => import("./audit.ts"),
  call: () => import("./call.ts"),
  explain: () => import("./explain.ts"),
  status: () => import("./status.ts"),
  tunnel: () => import("./tunnel.ts"),
  keys: () => import("./keys.ts"),
  portal: () => import("./portal.ts"),
  permissions: () => import("./permissions.ts"),
};

async function buildProgram(args: readonly string[]): Promise<Command> {
  const program = new Command(NAME)
    .description(
      "Gives an AI agent your workstation, with your approval for every change. With no command: serve.",
    )
    .version(VERSION)
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError("(add --help for usage)")
    .exitOverride();
  addSettingsOptions(program);
  const wantsHelp = args.some((arg) => ["help", "--help", "-h"].includes(arg));
  for (const [name, load] of Object.entries(SUBCOMMANDS)) {
    const isDefault = name === "serve";
    if (wantsHelp || isDefault || args.includes(name)) {
      (await load()).define(program.command(name, { isDefault }));
    }
  }
  return program;
}

/** Runs the command line and returns the exit code. */
export async function main(args: readonly string[]): Promise<number> {
  try {
    await (await buildProgram(args)).parseAsync(args, { from: "user" });
    return Deno.exitCode;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : USAGE_ERROR;
    const { kind, message } = asFailure(error);
    console.error(`${NAME}: ${kind === "internal" && error instanceof Error ? error.stack : message}`);
    return 1;
  }
}
