import assert from "node:assert/strict";
import { chromium, firefox } from "playwright-core";
import { findProgram } from "../support/programs.ts";

const OFFLINE = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
  .concat("--disable-component-update", "--disable-sync");

const FIREFOX_OFFLINE = {
  "network.dns.disabled": true,
  "network.trr.mode": 5,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
};

/** A page in one of the system's browsers. `assertClean` fails on any script error, CSP report or outside request. */
export async function openPage(options = {}, program = "chromium") {
  const executablePath = findProgram(program);
  // Firefox is driven over WebDriver BiDi. Playwright 1.66 sends a command there that Firefox 153 ESR lacks.
  const browser = program === "chromium"
    ? await chromium.launch({ executablePath, args: OFFLINE })
    : await firefox.launch({ executablePath, channel: "moz-firefox", firefoxUserPrefs: FIREFOX_OFFLINE });
  const context = await browser.newContext({
    viewport: { width: 1360, height: 800 },
    locale: "en-GB",
    ...options,
  });
  const page = await context.newPage();
  const faults: string[] = [];
  // To take a screenshot in Firefox, Playwright tries to add a style sheet.
  const mayAddStyle = Deno.env.has("SCREENSHOTS") && program !== "chromium";
  page.on(
    "pageerror",
    ({ message }) => (mayAddStyle && /inline style/.test(message)) || faults.push(message),
  );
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
