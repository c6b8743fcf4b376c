import { run } from "./programs.ts";

/** An X display of the test's own. Use it with `await using`. */
export async function startDisplay() {
  const server = new Deno.Command("Xvfb", {
    args: ["-displayfd", "1", "-screen", "0", "1000x700x24", "-nolisten", "tcp", "-noreset"],
    stdout: "piped",
    stderr: "null",
  }).spawn();
  const reader = server.stdout.getReader();
  const number = new TextDecoder().decode((await reader.read()).value).trim();
  const env = { DISPLAY: `:${number}`, NO_AT_BRIDGE: "1", GTK_A11Y: "none" };
  return {
    number,
    env,
    xdotool: (...args) => run("xdotool", args.map(String), { env }),
    async [Symbol.asyncDispose]() {
      server.kill();
      await server.status;
    },
  };
}
