import assert from "node:assert/strict";
import * as fc from "fast-check";
import { effectiveLevels, findingsOf } from "../../../src/tools/portal/blocks/authoring.ts";
import { RULES } from "../../../src/tools/portal/blocks/rules.ts";
import { guides } from "../../../src/tools/portal/guidance/guides.ts";
import { group } from "../../../src/tools/portal/mod.ts";
import { portalWorkspace } from "./support/test_portal.ts";

const levels = (block_rules = {}) =>
  effectiveLevels({ host: { env: () => undefined }, config: { portal: { block_rules } } });
const fired = async (html, css = "") =>
  (await findingsOf({ json_data: { html }, css }, levels())).map(({ rule }) => rule);
const script = (code) => `<script>(async () => { const DEBUG = false;\n${code}\n})()</script>`;

const FIRES = {
  no_css_in_html: [["<STYLE>a{}</STYLE>"], ["<link href=a rel='preload stylesheet'>"], [
    "<svg><style></style></svg>",
  ]],
  no_html_in_css: [["", "<style>.a{}</style>"], ["", ".a{} </div>"]],
  no_doctype_html_tags: [["<!doctype html>"], ["<p>a</p><body class=a>"]],
  no_unsafe_js: [
    "eval(a)",
    "window['eval'](a)",
    "(0, eval)(a)",
    "new Function(a)",
    "document?.write(a)",
    "const { writeln } = document",
    "\\u0065val(a)",
  ]
    .map((code) => [script(code)]).concat([['<a href="javascript:&#101;val(a)">']]),
  no_raw_dollar: [["<p>$5</p>"], [script("a = '$' + b")]],
  script_syntax: [[script("if (")], ["<script>" + "(".repeat(100_000)]],
  no_external_script_src: [["<script src=a.js></script>"]],
  no_inline_event_handlers: [["<a onClick='return go()'>"]],
  angular_interpolation: [["<p>a {{b}}</p>"], ["<p title='{{b}}'>"]],
  no_deprecated_data_api: [[script("currentBlock.columns.length")], [
    script("const { siteConfig } = currentBlock"),
  ]],
  require_loaded_callback: [[script("await a")], [script("a.b.c.d.e().then(f)")]],
  no_data_polling: [[script("window.setInterval(a)")], [script("addEventListener('DOMContentLoaded', a)")]],
  require_query_binding: [[script("currentBlock.queryResults[0]")]],
  no_amcharts_loader: [[script("AMCHARTS_LOADER.load()")]],
  enforce_theme_vars: [["", ".a { color: #fff }"]],
  naming_css_scope: [["", ":root { --a: 1 }"], ["", "@media print { .a, body { margin: 0 } }"], [
    "",
    "*::before { top: 0 }",
  ]],
  require_init: [["<script>const DEBUG = 0</script>"]],
  require_debug_toggle: [["<script>const CONFIG = {}; init()</script>"]],
};

Deno.test("each rule fires on its own fault, and no other does", async () => {
  for (const [rule, cases] of Object.entries(FIRES)) {
    for (const [html, css] of cases) {
      assert.deepEqual(await fired(html, css), [rule], `${html.slice(0, 80)} ${css}`);
    }
  }
  assert.deepEqual(await fired("<script>init()</script>"), [
    "require_top_level_config",
    "require_debug_toggle",
  ]);
  assert.equal(Object.keys(FIRES).length + 1, Object.keys(RULES).length);
});

Deno.test("what only looks like a fault passes", async () => {
  const harmless = [
    ["<!-- <style> <body> --><header>eval(x) &#123;&#123; &#36;5</header><textarea><style></textarea>"],
    [script(
      "// eval(x)\nconst a = '<style> {{ eval(x)', b = `${a}`; $('#a'); model.eval(a); a instanceof Function",
    )],
    [script(`a = ${"'<td>' + ".repeat(3000)}b`)],
    ['<script type="application/json">{"a": 1}</script>'],
    [
      "",
      '.a::after { content: "<b>" } /* <p> */ @media (400px<width) { .a > * { background: url(data:,<svg>) } } #fab { top: 0 }',
    ],
    [
      "",
      ".a { color: var(--a, #fff); &:hover { top: 0 } } .a:not(*) { top: 0 } @keyframes a { from { top: 0 } }",
    ],
    ["", ".a { top: 0; .b { top: 0 } * { top: 0 } }"],
  ];
  for (const [html, css] of harmless) assert.deepEqual(await fired(html, css), [], `${html} ${css}`);
});

Deno.test("a finding names its line, at the level that the person chose", async () => {
  const block = { json_data: { html: ["<p>", script("\neval(a)")] } };
  const [{ line, level }] = await findingsOf(block, levels({ no_unsafe_js: "warn" }));
  assert.deepEqual([line, level], [4, "warn"]);
  assert.deepEqual(await findingsOf(block, levels({ no_unsafe_js: "off" })), []);
  assert.throws(() => levels({ no_such_rule: "off" }), /not a block rule/);
  await assert.rejects(findingsOf({ css: "a".repeat(2_000_001) }, levels()), /together/);
});

Deno.test("no text makes the rules throw", async () => {
  const pieces = fc.constantFrom(
    "<script>",
    "</script>",
    "<style>",
    "<a on",
    "click='",
    "<!--",
    "{",
    "}",
    "(",
    "'",
    "\\",
    "@media",
    "\0",
    "\ud800",
  );
  const text = fc.array(fc.oneof(pieces, fc.string())).map((parts) => parts.join(""));
  await fc.assert(
    fc.asyncProperty(
      text,
      text,
      async (html, css) => (await fired(html, css)).every((rule) => rule in RULES),
    ),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test("the overlay that the guide recommends passes every rule", async () => {
  const { text } = guides.find(({ name }) => name === "loading-overlay");
  assert.deepEqual(await fired(/```html\n([^]*?)```/.exec(text)[1], /```css\n([^]*?)```/.exec(text)[1]), []);
});

Deno.test("a client gets the prompts and guides, which name only tools and guides that exist", async () => {
  await using ws = portalWorkspace();
  const { client } = await ws.connect({ args: ["--tools", "portal"] });
  const [{ prompts }, { resources }, { tools }] = [
    await client.listPrompts(),
    await client.listResources(),
    await client.listTools(),
  ];
  assert.deepEqual([prompts.length, resources.length], [23, 11]);
  let text = guides.map(({ text }) => text).join();
  for (const { name } of prompts) {
    text += (await client.getPrompt({ name, arguments: {} })).messages[0].content.text;
  }
  for (const uri of text.match(/zportal:\/\/guide\/[\w-]+(\.\d+)?/g)) {
    assert.ok(resources.some((resource) => resource.uri === uri), uri);
  }
  const known = [
    ...tools.flatMap(({ name, inputSchema }) => [name, ...Object.keys(inputSchema.properties ?? {})]),
    ...Object.keys(RULES),
  ];
  const unknown = new Set(text.match(/\b[a-z]+(_[a-z]+)+\b/g).filter((word) => !known.includes(word)));
  assert.deepEqual([...unknown].sort(), ["block_ids", "create_with", "layout_ids"]);
  assert.equal(tools.length, group.tools.length + 1);
});
