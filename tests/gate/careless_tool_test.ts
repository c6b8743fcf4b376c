import assert from "node:assert/strict";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const PROJECT = new URL("../../", import.meta.url);
const SCAN = `limit: 1, pattern: "a", literal: true, caseSensitive: true, output: "lines", context: 0, ` +
  `encoding: "utf-8", asStored: false`;
const ZIP = "limits: { bytes: 1, files: 1, ratio: 1 }";

/** Job inputs. Each `$name` is a checked value in the careful tool, and in turn a raw argument in a careless one. */
const JOBS = [
  `"search.scan", { root: $path, options: { only: [$name] }, ${SCAN} }`,
  `"find.entries", { root: $path, options: {}, limit: 1 }`,
  `"find.usage", { root: $path, options: {}, limit: 1, depth: 1 }`,
  `"walk.sizesIfSmall", { root: $path }`,
  `"walk.sizes", { root: $path, shares: [], taken: new Int32Array(1) }`,
  `"walk.tree", { root: $path, options: {}, levels: 1, maxEntries: 1 }`,
  `"duplicates.sizedFiles", { root: $path, options: {}, limit: 1 }`,
  `"duplicates.checksums", { root: $path, files: { ...files, names: $names } }`,
  `"duplicates.copies", { root: $path, groups: [[1, [$name]]] }`,
  `"read.text", { path: $path, budget: 1 }`,
  `"read.wholeText", { path: $path }`,
  `"read.media", { path: $path, limit: 1 }`,
  `"read.info", { path: $path }`,
  `"read.types", { paths: [$path] }`,
  `"documents.read", { path: $path }`,
  `"edit.compare", { from: $path, to: $path }`,
  `"edit.write", { path: $output, content: "", append: false }`,
  `"edit.edit", { path: $output, edits: [] }`,
  `"snapshot.take", { folder: $path, staging: $staging }`,
  `"snapshot.freePath", { folder: $path }`,
  `"snapshot.latest", { path: $path }`,
  `"snapshot.compare", { path: $path, snapshot: $path }`,
  `"archive.listMembers", { zip: $path, ${ZIP} }`,
  `"archive.inflate", { zip: $path, ${ZIP}, wanted: [], staging: $staging }`,
  `"archive.measureSources", { sources: [$path], output: $output }`,
  `"archive.compress", { sources: [$path], output: $output, staging: $staging }`,
  `"transfer.describe", { path: $path }`,
  `"transfer.piece", { source: { path: $path, size: 1, mode: 0, version: "" }, start: 0, end: 1 }`,
].map((job) => `call.job(${job});`);

const checked = (line) => line.replaceAll("$", "");

/** Each line, with what the compiler must say about it. */
const CARELESS = [
  ...JOBS.flatMap((line) =>
    [...line.matchAll(/\$\w+/g)].map(({ 0: value, index }) => [
      checked(`${line.slice(0, index)}args.path${line.slice(index + value.length)}`),
      /'string' is not assignable/,
    ])
  ),
  [`call.job("edit.edit", { path, edits: [] });`, /not assignable to type 'CheckedPath<"write">'/],
  [`call.job("change.prepare", null!);`, /'"change.prepare"' is not assignable/],
  [`call.job("index.build", null!);`, /'"index.build"' is not assignable/],
  ["call.server.workers;", /'workers' does not exist/],
  ["call.server.store;", /'store' does not exist/],
];

const toolWith = (lines) =>
  `import * as z from "zod";
import "${PROJECT}src/jobs.ts";
import { reads, writes } from "${PROJECT}src/gate/path_effects.ts";
import { defineTool } from "${PROJECT}src/gate/tool.ts";
import type { StagingFolder } from "${PROJECT}src/workers/job.ts";
declare const staging: StagingFolder;
export const tool = defineTool({
  name: "example", description: "", impact: "read", input: { path: z.string() },
  effects: (args) => ({ path: reads(args.path), output: writes(args.path) }),
  async run({ path, output }, args, call) {
    const files = (await call.job("duplicates.sizedFiles", { root: path, options: {}, limit: 1 })).found[0]!;
    const { names } = files;
    const name = (await import("${PROJECT}src/files/walk/entry.ts")).WALK_ROOT;
${lines.join("\n")}
    return [output, args, name, names, staging].join();
  },
});
`;

Deno.test("a tool that skips a check does not compile, and a careful one does", async () => {
  const folder = Deno.makeTempDirSync();
  const careless = toolWith(CARELESS.map(([line]) => line));
  Deno.writeTextFileSync(join(folder, "careless.ts"), careless);
  Deno.writeTextFileSync(join(folder, "careful.ts"), toolWith(JOBS.map(checked)));
  const { stderr } = await new Deno.Command(Deno.execPath(), {
    args: [
      "check",
      "-q",
      "--config",
      fileURLToPath(new URL("deno.json", PROJECT)),
      "careless.ts",
      "careful.ts",
    ],
    cwd: folder,
    env: { NO_COLOR: "1" },
  }).output().finally(() => Deno.removeSync(folder, { recursive: true }));

  const report = new TextDecoder().decode(stderr);
  const errors = report.split(/^(?=TS\d+ )/m).map((text) => {
    const [, file, number] = /^ +at .*?([^/]+):(\d+):\d+$/m.exec(text) ?? [];
    return { text, line: file === "careless.ts" ? careless.split("\n")[number - 1] : undefined };
  });
  assert.deepEqual(errors.filter(({ line }) => !CARELESS.some(([known]) => known === line)), []);
  for (const [line, reason] of CARELESS) {
    assert.match(errors.find((error) => error.line === line)?.text ?? `accepted: ${line}`, reason);
  }
});
