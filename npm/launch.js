#!/usr/bin/env node
// Starts the bundle on the Deno that npm installed beside it. It needs no install script.
import { spawn, spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const DIST = join(ROOT, "dist");
const SOURCES = ["src", "scripts", "main.ts", "deno.json", "deno.lock"];
const SYSTEM = `${process.platform}-${process.arch}`;
const WINDOWS = process.platform === "win32";
const env = { ...process.env, DENO_NO_UPDATE_CHECK: "1" };

function fail(message) {
  console.error(`personal-mcp: ${message}`);
  process.exit(1);
}

/** Deno's makers publish one package per system, and npm installs the one that fits. */
function findDeno() {
  const name = `@deno/${SYSTEM}${process.platform === "linux" ? "-glibc" : ""}`;
  try {
    return createRequire(import.meta.url).resolve(`${name}/${WINDOWS ? "deno.exe" : "deno"}`);
  } catch {
    fail(`${name} is not installed. Install again without --omit=optional.`);
  }
}

/** A copy from a git URL has only sources: npm cannot build one during a global install. */
function build(deno) {
  console.error("personal-mcp: building once, which downloads its libraries.");
  const draft = `${DIST}.${process.pid}`;
  // Deno does not take a folder inside node_modules for a project.
  const copy = mkdtempSync(join(tmpdir(), "personal-mcp-"));
  for (const name of SOURCES) cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  // Standard output may belong to an MCP client.
  const { status } = spawnSync(deno, ["run", "--quiet", "--allow-all", "scripts/build.ts", draft], {
    cwd: copy,
    env,
    stdio: ["ignore", 2, 2],
  });
  rmSync(copy, { recursive: true });
  if (status !== 0) fail(`the build failed. It needs the npm registry, and the right to write to ${ROOT}.`);
  try {
    renameSync(draft, DIST);
  } catch {
    // Another first start was quicker.
    rmSync(draft, { recursive: true });
  }
}

const deno = findDeno();
if (!existsSync(DIST)) build(deno);
const flags = JSON.parse(readFileSync(join(DIST, "flags.json"), "utf8"))[SYSTEM];
const child = spawn(deno, ["run", ...flags, join(DIST, "main.js"), ...process.argv.slice(2)], {
  stdio: "inherit",
  env,
});
// On Windows, Ctrl+C reaches both processes by itself.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => WINDOWS || child.kill(signal));
child.on("error", (error) => fail(`cannot start ${deno}: ${error.message}`));
child.on("exit", (code) => process.exit(code ?? 1));
