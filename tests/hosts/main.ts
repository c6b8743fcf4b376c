/**
 * `deno task test:hosts [FILE…] [--filter NAME]` installs the hosts, then runs the tests in a network namespace
 * that has only loopback. The process namespace ends whatever a host leaves behind, such as Codex's daemon.
 */
import { installHosts } from "./packages.ts";

const ALL = ["tests/hosts/headless.ts", "tests/hosts/screens.ts", "tests/hosts/portal_plugin.ts"];
/** Not bubblewrap's, which covers parts of /proc, so that the server could not confine its commands. */
const OWN_PROCESSES = [
  ...Deno.uid() === 0 ? [] : ["--map-root-user"],
  "--pid",
  "--kill-child",
  "--mount-proc",
];
const ONLY_LOOPBACK = ["bwrap", "--dev-bind", "/", "/", "--unshare-net"];

installHosts();
const files = Deno.args.some((argument) => argument.endsWith(".ts")) ? [] : ALL;
const test = [Deno.execPath(), "test", "--allow-all", "--no-check", ...files, ...Deno.args];
const { code } = await new Deno.Command("unshare", { args: [...OWN_PROCESSES, ...ONLY_LOOPBACK, ...test] })
  .spawn().status;
Deno.exit(code);
