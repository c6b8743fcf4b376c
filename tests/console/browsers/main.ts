/**
 * `deno task test:browsers`: each view in Chromium and Firefox, narrow and wide, by mouse and by keyboard.
 * It runs every pair of those, and with `-- --all` every combination.
 */
import { testWith } from "../../support/programs.ts";
import { Workspace } from "../../support/workspace.ts";
import { openPage } from "../browser.ts";
import { startConsole } from "../visitor.ts";
import { activity } from "./activity.ts";
import { approvals } from "./approvals.ts";
import "./from_dialog.ts";
import { history } from "./history.ts";
import { Person } from "./person.ts";
import { settings } from "./settings.ts";

for (const program of ["chromium", "firefox-esr"]) {
  for (const width of [1280, 700]) {
    for (const input of ["mouse", "keyboard"]) {
      const odd = [program === "firefox-esr", width === 700, input === "keyboard"].filter(Boolean).length % 2;
      if (odd && !Deno.args.includes("--all")) continue;
      const name = `${program} ${width} ${input}`;
      for (const [view, steps] of Object.entries({ settings, approvals, history, activity })) {
        testWith([program, "git"], `${view}: ${name}`, async (t) => {
          await using ws = new Workspace();
          await using running = await startConsole(ws);
          await using browser = await openPage({ viewport: { width, height: 720 } }, program);
          await browser.page.goto(running.link);
          await steps(t, ws, new Person(browser.page, input === "keyboard", name));
          browser.assertClean();
        });
      }
    }
  }
}
