/** What an agent should know before it writes a block. */
import type { Resource } from "../../../gate/tool.ts";
import { RULES } from "../blocks/rules.ts";

function guide(name: string, description: string, text: string): Resource {
  return {
    uri: `zportal://guide/${name}`,
    name,
    description,
    mimeType: "text/markdown",
    text: `# ${description}\n${text}`,
  };
}

export const guides: readonly Resource[] = [
  guide(
    "block-structure",
    "The parts of an HTML block",
    `
Data reaches a page along a chain: datasource → saved query → the block's \`ui_queries\` → the block → a layout.

- \`json_data.html\`: markup and script, as a fragment. No doctype, html, head, body or style tags.
- \`css\`: all styles, under one class of the block's own. Blocks share the page, unless \`json_data.isolated\` puts one in an iframe.
- \`ui_queries\`: the bindings. Set one with bind_block_query.

A block that passes every rule once a query is bound:

\`\`\`html
<div class="order-count"><strong></strong> orders</div>
<script>
(function init() {
  const CONFIG = { column: "orders", target: ".order-count strong" };
  const DEBUG = false;
  const { columns, data } = currentBlock.queryResults[0];
  if (DEBUG) console.log(columns, data.length);
  const value = data[0]?.[columns.indexOf(CONFIG.column)];
  document.querySelector(CONFIG.target).textContent = value ?? "No";
})();
</script>
\`\`\`

\`\`\`css
.order-count { color: var(--color-text); padding: 16px; }
.order-count strong { color: var(--color-primary); }
\`\`\`

Keep a large block in files and pass \`html_file\` and \`css_file\`: retyping code changes characters unnoticed.
`,
  ),
  guide(
    "currentblock",
    "Reading query results in a block",
    `
\`currentBlock.queryResults[n]\` belongs to \`ui_queries[n]\`. It has \`columns\`, a list of names, and \`data\`, rows as lists in that order. \`mappedData\` is not always there, so make objects yourself:

\`\`\`js
const { columns, data } = currentBlock.queryResults[0];
const rows = data.map((row) => Object.fromEntries(columns.map((name, i) => [name, row[i]])));
\`\`\`

- Take column names from execute_query, never from memory. A wrong name gives an empty block and no error.
- The script runs again on every reload. Clear what the last run drew.
- The data is there when the script starts. Do not wait or poll for it.
- A script that finishes later takes \`currentBlock.getOnLoadedCallback()\` first, and calls the result once, also after a failure.
- Show an empty state, never sample rows: they hide a broken binding.
`,
  ),
  guide(
    "zportal-api",
    "The zPortal object inside a block",
    `
| Call | Does |
| --- | --- |
| \`zPortal.resources.load(url)\` | Loads a library and returns a promise |
| \`zPortal.dataSource.setFilters(column, values)\` | Filters by a list of values; an empty list clears that column |
| \`zPortal.dataSource.setRangeFilters(column, { min, max })\` | Filters by a range |
| \`zPortal.dataSource.clearFilters()\` | Clears every filter |
| \`zPortal.modal.show({ title, body })\` | Opens a dialog |
| \`zPortal.block.show\`, \`hide\`, \`getData\` | Shows, hides or reads another block |

This is all that is known here. For anything else, read a working block of this portal or Zuar's documentation instead of guessing.
`,
  ),
  guide(
    "charting",
    "Charts in a block",
    `
1. Aggregate in the saved query, so that each row is one mark.
2. For a few bars or a sparkline, draw SVG. Otherwise load one library with \`zPortal.resources.load(url)\`, at a pinned version. The portal strips script tags with src.
3. Load a library's core before its modules.
4. Dispose of the last run's chart before drawing, since the script runs on every reload.
5. Give the container a height. Read colours from the theme with \`getComputedStyle\`.
6. Call the loaded callback in \`finally\` (zportal://guide/currentblock).
`,
  ),
  guide(
    "conventions",
    "The authoring rules",
    `
validate_block applies these without writing. An error stops a write; the person can change each level. Put values from rows into the page with \`textContent\`, never as HTML.

| Rule | Default | Advice |
| --- | --- | --- |
${Object.entries(RULES).map(([rule, [level, advice]]) => `| ${rule} | ${level} | ${advice} |`).join("\n")}

Name throwaway records "tmp · purpose" or tag them "scratch", so that cleanup_scratch finds them. Pass \`expected_updated_at\` when others may be editing.
`,
  ),
  guide(
    "design-system",
    "Theme variables",
    `
Use the theme's variables, so that a block follows the brand and dark mode.

- Colours: \`--color-\` with primary, primary-dark, secondary, text, link, link-visited, success, danger, info, white, lightgray, darkgray, or gray-50 to gray-900.
- Backgrounds: \`--body-bg-color\`, \`--block-bg-color\`, \`--header-bg-color\`, \`--sidebar-bg-color\`, \`--footer-bg-color\`.
- Type: \`--font-family\`, \`--font-stack-primary\`, \`--font-stack-heading\`; \`--font-size-\` with xs, sm, base, lg, xl or 2xl; \`--font-weight-\` with normal, medium, semibold or bold.
- Frame: \`--header-height\`, \`--footer-height\`, \`--sidebar-left-width\`.

Only a theme from synthesize_theme has these, so give them a fallback: \`--color-\` with accent, muted, border, warn or primary-contrast; \`--card-\` with bg-color, shadow, radius or padding; \`--control-radius\`, \`--space-gap\`, \`--section-gap\`; \`--chart-1\` to \`--chart-6\`.

A page has three breakpoints: lg, md and sm. Heights are percentages of its grid, and what passes 100 is cut off.
`,
  ),
  guide(
    "visual-verification",
    "Checking a block in a browser",
    `
A block can pass every rule and still draw nothing. If you have browser tools, open its page at \`<portal>/p/<slug>\`. The browser needs the person's own login; the API key does not give it one.

1. Take a screenshot. Is anything blank, cut off or overflowing?
2. Read the console and the failed requests.
3. Compare a figure on the page with execute_query.
4. Repeat at a tablet's and a phone's width.

Only look: change nothing through the browser. Without a browser, or if the block is on no page, say that it was checked from its code alone.
`,
  ),
  guide(
    "migration-1.18",
    "Moving a block to the 1.18 lifecycle",
    `
| Before | Now |
| --- | --- |
| \`currentBlock.data\`, \`.columns\` | \`currentBlock.queryResults[0].data\`, \`.columns\` |
| \`currentBlock.siteConfig\` | \`currentBlock.config\` |
| A binding in \`data.__source__\`, which is ignored | A saved query in \`ui_queries\` |
| Waiting with setInterval or DOMContentLoaded | Reading the data at once |
| \`AMCHARTS_LOADER\`, script tags with src | \`zPortal.resources.load(url)\` |
| Asynchronous work that never reports | Calling what \`currentBlock.getOnLoadedCallback()\` returns |

A \`page_size\` of 50 hands the block only 50 rows. Null gives it all of them.
`,
  ),
  guide(
    "loading-overlay",
    "A loading overlay",
    `
The portal covers a block while its query runs. Add an overlay only for what comes after, such as loading a chart library. It must go away on failure too.

\`\`\`html
<div class="trend"><div class="trend-chart"></div><div class="trend-wait" role="status">Loading…</div></div>
<script>
(async function init() {
  const CONFIG = { library: "the library's URL", chart: ".trend-chart", overlay: ".trend-wait" };
  const DEBUG = false;
  const loaded = currentBlock.getOnLoadedCallback();
  try {
    await zPortal.resources.load(CONFIG.library);
    // Draw here.
  } catch (error) {
    if (DEBUG) console.error(error);
    document.querySelector(CONFIG.chart).textContent = "The chart could not be loaded.";
  } finally {
    document.querySelector(CONFIG.overlay).classList.add("done");
    loaded();
  }
})();
</script>
\`\`\`

\`\`\`css
.trend { position: relative; height: 100%; }
.trend-wait { position: absolute; inset: 0; display: grid; place-content: center; gap: 8px; background: var(--block-bg-color); transition: opacity 0.2s, visibility 0.2s; }
.trend-wait::before { content: ""; width: 24px; height: 24px; margin: auto; border: 3px solid var(--color-primary); border-top-color: transparent; border-radius: 50%; animation: trend-spin 1s linear infinite; }
.trend-wait.done { opacity: 0; visibility: hidden; }
@keyframes trend-spin { to { rotate: 1turn; } }
\`\`\`
`,
  ),
  guide(
    "migration-playbook",
    "Migrating many blocks",
    `
1. Agree on the pages and blocks in scope, and run migration_preflight.
2. Run snapshot_portal, and score_portal with \`save_baseline\`.
3. Clear the blockers: broken grids, dangling references, rule errors.
4. Migrate one block (zportal://guide/migration-1.18) and have the person look at it.
5. Go on a page at a time, with \`expected_updated_at\`, checking each (zportal://guide/visual-verification).
6. Run score_portal. Look into every negative delta; restore_resource undoes a block.
7. Finish with validate_portal and cleanup_scratch.
`,
  ),
  guide(
    "block-performance",
    "Blocks on large data",
    `
1. Measure first: how many rows and columns does execute_query report, and which does the script use?
2. Replace \`SELECT *\` with those columns. Filter and aggregate in the query.
3. Limit rows in the SQL, with an ORDER BY. A \`page_size\` cuts them off without telling the block.
4. Start loading the chart library before shaping the rows.
5. Pass over the rows once, and add to the page once.
6. Give slow work a limit of 60 seconds, then say that it timed out and call the loaded callback.
7. Measure again, and confirm that the figures are the same.
`,
  ),
];
