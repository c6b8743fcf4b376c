import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import type { Command } from "commander";
import { narrowFlags } from "./narrow_flags.ts";
import { settingsOf } from "./options.ts";

export function define(command: Command): void {
  command.description("print the Deno permission flags that this config needs, one a line").action(
    async () => {
      const sources = Deno.build.standalone ? undefined : dirname(fileURLToPath(Deno.mainModule));
      console.log(
        (await narrowFlags(settingsOf(command), { executable: Deno.execPath(), sources })).join("\n"),
      );
    },
  );
}
