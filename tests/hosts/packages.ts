/** The pinned hosts, each from its own npm package, in a cache folder that all checkouts share. */
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { run } from "../support/programs.ts";

const VERSIONS = {
  "@anthropic-ai/claude-code": "2.1.358",
  "@openai/codex": "0.177.4",
  "@google/gemini-cli": "0.72.0",
  "opencode-ai": "1.19.5",
};
const NODE = "nodejs=24";

const CACHE = join(Deno.env.get("XDG_CACHE_HOME") || join(homedir(), ".cache"), "personal-mcp-hosts");
const ARCH = Deno.build.arch === "aarch64" ? "arm64" : "x64";
/** Install scripts are not run, so the programs are linked here instead. */
const PROGRAMS = {
  claude: `node_modules/@anthropic-ai/claude-code-linux-${ARCH}/claude`,
  codex: "node_modules/@openai/codex/bin/codex.js",
  gemini: "node_modules/@google/gemini-cli/bundle/gemini.js",
  opencode: `node_modules/opencode-linux-${ARCH}/bin/opencode`,
  node: "node/bin/node",
};

/** Holds the four hosts and the Node that two of them need. */
export const HOSTS_BIN = join(CACHE, "bin");

export function installHosts() {
  const [stamp, wanted] = [join(CACHE, "installed.json"), JSON.stringify([VERSIONS, NODE, PROGRAMS])];
  if (existsSync(stamp) && Deno.readTextFileSync(stamp) === wanted) return;
  console.error(`Installing the hosts in ${CACHE}`);
  if (existsSync(HOSTS_BIN)) Deno.removeSync(HOSTS_BIN, { recursive: true });
  Deno.mkdirSync(HOSTS_BIN, { recursive: true });
  run("micromamba", ["create", "-y", "-q", "-p", join(CACHE, "node"), "-c", "conda-forge", NODE]);
  Deno.writeTextFileSync(join(CACHE, "package.json"), JSON.stringify({ dependencies: VERSIONS }));
  run(join(CACHE, "node/bin/npm"), ["install", "--ignore-scripts", "--no-audit", "--no-fund"], {
    cwd: CACHE,
    env: { PATH: `${join(CACHE, "node/bin")}:${Deno.env.get("PATH")}` },
  });
  for (const [name, path] of Object.entries(PROGRAMS)) {
    Deno.symlinkSync(join(CACHE, path), join(HOSTS_BIN, name));
  }
  Deno.writeTextFileSync(stamp, wanted);
}
