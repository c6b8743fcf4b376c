/** An MCP Bundle: a zip of one binary and a manifest, which Claude Desktop installs with a double click. */
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import npmPackage from "../../package.json" with { type: "json" };
import { NAME, VERSION } from "../../src/platform/self.ts";
import { LICENSES_FILE } from "./licenses.ts";
import { DIST, ROOT, run, Scratch } from "./project.ts";
import { executableName, type Target } from "./targets.ts";

const MCPB = "npm:@anthropic-ai/mcpb@2.1.2";

/** Runs the format's own tool. */
export function mcpb(...args: string[]): Promise<string> {
  return run(Deno.execPath(), ["run", "--allow-all", "--no-config", MCPB, ...args]);
}

export async function packMcpb(target: Target, binary: string, output: string): Promise<void> {
  using scratch = new Scratch();
  const entry = `server/${executableName(NAME, target)}`;
  mkdirSync(join(scratch.path, "server"));
  copyFileSync(binary, join(scratch.path, entry));
  // A binary that was downloaded as a build artifact has lost its mode.
  if (Deno.build.os !== "windows") Deno.chmodSync(join(scratch.path, entry), 0o755);
  copyFileSync(join(ROOT, "LICENSE"), join(scratch.path, "LICENSE"));
  copyFileSync(join(DIST, LICENSES_FILE), join(scratch.path, LICENSES_FILE));
  writeFileSync(join(scratch.path, "manifest.json"), JSON.stringify(manifest(target, entry), null, 2));
  await mcpb("validate", join(scratch.path, "manifest.json"));
  await mcpb("pack", scratch.path, output);
}

function manifest(target: Target, entry: string): object {
  return {
    manifest_version: "0.3",
    name: NAME,
    version: VERSION,
    description: npmPackage.description,
    author: { name: "The personal-mcp maintainers" },
    license: npmPackage.license,
    server: {
      type: "binary",
      entry_point: entry,
      mcp_config: { command: `\${__dirname}/${entry}`, args: ["${user_config.folders}"] },
    },
    tools_generated: true,
    compatibility: { platforms: [target.name.split("-")[0]] },
    user_config: {
      folders: {
        type: "directory",
        title: "Folders",
        description: "The folders that the agent may read, and change with your approval.",
        multiple: true,
        required: true,
      },
    },
  };
}
