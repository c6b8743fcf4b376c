import { resolve } from "node:path";
import type { Command } from "commander";
import { Failure } from "../base/failure.ts";
import { withRuntime } from "./options.ts";

export function define(command: Command): void {
  command.description("bind a project folder to a Zuar Portal, without a browser")
    .argument("[folder]", "left out: the working folder")
    .action(async (folder = ".") => {
      // Loaded here, because `--tools portal` loads this file at a server's start too.
      const [{ atTerminal }, { setUp }] = await Promise.all([
        import("./terminal.ts"),
        import("./portal_form.ts"),
      ]);
      if (!atTerminal()) throw new Failure("input", "Run this at a terminal: it asks for the portal's key.");
      await withRuntime(command, async (runtime) => {
        await setUp(runtime, resolve(folder));
        if (runtime.settings.groups.has("portal")) return;
        console.log("To give agents the portal's tools, also set portal.enabled to true in the config.");
      });
    });
}
