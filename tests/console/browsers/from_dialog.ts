import assert from "node:assert/strict";
import { startDisplay } from "../../support/display.ts";
import { eventually, testWith } from "../../support/programs.ts";
import { Workspace } from "../../support/workspace.ts";
import { openPage } from "../browser.ts";
import { StandInBrowser } from "../visitor.ts";
import { Person } from "./person.ts";

const REVIEW_BUTTON = [770, 495];

testWith(
  ["zenity", "Xvfb", "xdotool", "chromium"],
  "a real dialog's Review in browser leads to its request",
  async () => {
    await using display = await startDisplay();
    await using ws = new Workspace({ config: { approval: { channels: ["dialog", "terminal"] } } });
    await using opener = new StandInBrowser(ws);
    await using browser = await openPage();
    const agent = await ws.connect({ env: { ...display.env, ...opener.env } });
    const writing = agent.ok("fs_write", { path: ws.path("a.txt"), content: "reviewed\n" });
    const xdotool = (...args) => {
      try {
        return display.xdotool(...args).trim();
      } catch {
        return "";
      }
    };
    const findWindow = () => xdotool("search", "--onlyvisible", "--name", "personal-mcp: allow");
    const window = await eventually(findWindow);
    // A window can be mapped before it takes input, so the click is repeated until the window goes.
    await eventually(
      () => (xdotool("mousemove", "--window", window, ...REVIEW_BUTTON, "click", 1), !findWindow()),
    );

    await browser.page.goto(`file://${(await opener.next()).file}`);
    const person = new Person(browser.page, false, "from a dialog");
    await person.sees("reviewed");
    await person.press("Approve once");
    await writing;
    assert.equal(ws.read("a.txt"), "reviewed\n");
  },
);
