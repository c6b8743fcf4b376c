/**
 * `deno task test:hosts [FILE…] [--filter NAME]` installs the hosts, then runs the tests in a network namespace
 * that has only loopback. The process namespace ends whatever a host leaves behind, such as Codex's daemon.
 */
import { installHosts } from "./packages.ts";

const ALL = ["tests/hosts/headless.ts", "tests/hosts/screens.ts"];
const ISOLATED = ["--dev-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc", "--die-with-parent"];

installHosts();
const files = Deno.args.some((argument) => argument.endsWith(".ts")) ? [] : ALL;
const { code } = await new Deno.Command("bwrap", {
  args: [...ISOLATED, Deno.execPath(), "test", "--allow-all", "--no-check", ...files, ...Deno.args],
}).spawn().status;
Deno.exit(code);
