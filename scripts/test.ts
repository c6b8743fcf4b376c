/**
 * Runs the tests against a fresh bundle, which is what users get and starts several times as fast as the
 * source. `PERSONAL_MCP_BIN` names another build to test.
 */
import { join } from "node:path";
import { bundle } from "./ship/bundle.ts";
import { DIST, ROOT } from "./ship/project.ts";

const named = Deno.env.get("PERSONAL_MCP_BIN");
if (!named) await bundle(DIST);
const { code } = await new Deno.Command(Deno.execPath(), {
  args: ["test", "--allow-all", "--no-check", "--parallel", ...Deno.args.length > 0 ? Deno.args : ["tests/"]],
  cwd: ROOT,
  env: {
    PERSONAL_MCP_BIN: named || join(DIST, "main.js"),
    // Many tests wait for a timer or a child process, so one file for each core would leave cores idle.
    DENO_JOBS: Deno.env.get("DENO_JOBS") ?? `${navigator.hardwareConcurrency + 1}`,
  },
}).spawn().status;
Deno.exit(code);
