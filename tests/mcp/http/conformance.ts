/** Runs the official conformance suite against `serve --http`: `deno task conformance`. It needs the network once. */
import { join } from "node:path";
import { Workspace } from "../../support/workspace.ts";
import { HttpServer } from "./server.ts";

const SUITE = "npm:@modelcontextprotocol/conformance@0.2.0-alpha.12";
const REVISIONS = ["2025-06-18", "2025-11-25", "2026-07-28"];

/** Scenarios that call for the tools, prompts or resources of the suite's own sample server. They are not counted. */
const NEEDS_FIXTURES =
  /^(tools-call-|prompts-get-|resources-(read|templates)-|elicitation-|input-required-result-|json-schema-|server-sse-polling|http-custom-header-)/;
/** The same, for single checks of other scenarios: these call `test_missing_capability`. */
const FIXTURE_CHECKS = [
  "sep-2575-server-rejects-undeclared-capability",
  "sep-2575-missing-capability-http-400",
];

await using ws = new Workspace();
await using server = await HttpServer.start(ws);
for (const revision of REVISIONS) {
  const results = join(ws.base, revision);
  const options = [
    "--url",
    server.url,
    "--suite",
    "all",
    "--spec-version",
    revision,
    "--output-dir",
    results,
  ];
  const args = ["run", "--allow-all", "--quiet", "--no-config", SUITE, "server", ...options];
  await new Deno.Command(Deno.execPath(), { args, cwd: ws.base, stdout: "null", stderr: "inherit" }).output();

  const passed = [];
  let checked = 0;
  const folders = [...Deno.readDirSync(results)].map(({ name }) => name).sort();
  for (const folder of folders) {
    const scenario = folder.replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, "");
    if (NEEDS_FIXTURES.test(scenario)) continue;
    const checks = JSON.parse(Deno.readTextFileSync(join(results, folder, "checks.json")));
    const failures = checks.filter(({ id, status }) => status === "FAILURE" && !FIXTURE_CHECKS.includes(id));
    for (const { id, errorMessage } of failures) {
      console.log(`FAILED ${revision} ${scenario} ${id}: ${errorMessage}`);
    }
    if (failures.length === 0) passed.push(scenario);
    checked++;
  }
  console.log(
    `${revision}: ${passed.length} of ${checked} pass (${folders.length - checked} more need fixtures): ${
      passed.join(", ")
    }`,
  );
  if (checked === 0 || passed.length < checked) Deno.exitCode = 1;
}
