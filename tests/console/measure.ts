/** Prints how quick the page is on large input: `deno run -A --no-check tests/console/measure.ts`. */
import { Workspace } from "../support/workspace.ts";
import { openPage } from "./browser.ts";
import { fillAudit, openStore, startConsole } from "./visitor.ts";

await using ws = new Workspace();
await using running = await startConsole(ws);
await using browser = await openPage();
const { page } = browser;
const agent = await ws.connect();
const content = Array.from(
  { length: 5000 },
  (_, i) => `export const value${i} = compute(${i}, "some text");\n`,
).join("");
await agent.ticket("fs_write", { path: ws.path("long.ts"), content });
{
  using store = openStore(ws);
  fillAudit(store, 10_000);
}
await page.goto(running.link);
await page.locator(".added").first().waitFor();

/** From the change of view until the frame after `selector` has `count` matches. */
function timeView(view: string, selector: string, count: number) {
  return page.evaluate(async ([view, selector, count]) => {
    const frame = () => new Promise(requestAnimationFrame);
    location.hash = "#/history";
    while (!document.querySelector(".empty")) await frame();
    const start = performance.now();
    location.hash = `#/${view}`;
    while (document.querySelectorAll(selector).length < count) await frame();
    await frame();
    return performance.now() - start;
  }, [view, selector, count]);
}

const VIEWS = {
  "A diff of 5,000 lines": ["approvals", ".added", 5000],
  "Activity over 10,000 rows": ["activity", ".call, .notice.good", 101],
};
for (const [name, view] of Object.entries(VIEWS)) {
  const times = [];
  for (let i = 0; i < 7; i++) times.push(await timeView(...view));
  console.log(`${name}: ${times.sort((a, b) => a - b)[3].toFixed(0)} ms`);
}
