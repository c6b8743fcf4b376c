/** Stands where a tool would: opens the console on each target in its arguments, and exits. */
import { ConsoleLink } from "../../src/approval/console_link.ts";

import { loadSettings } from "../../src/config/load.ts";

// The console is started as "this same program", which must be the real one.
Object.defineProperty(Deno, "mainModule", { value: import.meta.resolve("../../main.ts") });

const link = new ConsoleLink({ settings: loadSettings({ tools: ["tasks"] }) });
for (const target of Deno.args) {
  console.log(await link.open(JSON.parse(target)).then(() => "opened", (error) => error.message));
}
link.close();
