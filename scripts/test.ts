/**
 * Runs the tests against a fresh bundle, which is what users get and starts several times as fast as the
 * source. `PERSONAL_MCP_BIN` names another build to test.
 */
import { join } from "node:path";
import { bundle } from "./ship/bundle.ts";
import { DIST, ROOT } from "./ship/project.ts";

/** Left out unless they are named or `--slow` is given, to keep the usual run well under five minutes. */
const SLOW = [
  "tests/stress/quick_test.ts",
  "tests/search/index_test.ts",
  "tests/console/page_test.ts",
  "tests/gate/careless_tool_test.ts",
];

const chosen = Deno.args.length === 0
  ? [`--ignore=${SLOW.join()}`, "tests/"]
  : Deno.args.flatMap((arg) => arg === "--slow" ? SLOW : [arg]);
const named = Deno.env.get("PERSONAL_MCP_BIN");
if (!named) await bundle(DIST);
const { code } = await new Deno.Command(Deno.execPath(), {
  args: ["test", "--allow-all", "--no-check", "--parallel", ...chosen],
  cwd: ROOT,
  env: {
    PERSONAL_MCP_BIN: named || join(DIST, "main.js"),
    // Many tests wait for a timer or a child process, so one file for each core would leave cores idle.
    DENO_JOBS: Deno.env.get("DENO_JOBS") ?? `${navigator.hardwareConcurrency + 1}`,
  },
}).spawn().status;
Deno.exit(code);
