import assert from "node:assert/strict";
import { chromium } from "playwright-core";
import { findProgram } from "../support/programs.ts";

const OFFLINE = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
  .concat("--disable-component-update", "--disable-sync");

/** A page in the system's Chromium. `assertClean` fails on any script error, CSP report or outside request. */
export async function openPage(options = {}) {
  const browser = await chromium.launch({ executablePath: findProgram("chromium"), args: OFFLINE });
  const context = await browser.newContext({
    viewport: { width: 1360, height: 800 },
    locale: "en-GB",
    ...options,
  });
  const page = await context.newPage();
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => {
    if (message.type() === "error" && !/Failed to load resource/.test(message.text())) {
      faults.push(message.text());
    }
  });
  page.on("request", (request) => {
    if (!/^(http:\/\/127\.0\.0\.1:|file:)/.test(request.url())) faults.push(request.url());
  });
  return {
    page,
    context,
    assertClean: () => assert.deepEqual(faults, []),
    [Symbol.asyncDispose]: () => browser.close(),
  };
}
