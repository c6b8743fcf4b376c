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

/** Each has a default, because the host leaves the placeholder of a setting that has no value. */
const text = (title: string, description: string, sensitive: boolean) => ({
  type: "string",
  title,
  description,
  sensitive,
  default: "",
});
const toggle = (title: string, description: string) => ({
  type: "boolean",
  title,
  description,
  default: false,
});

/** What the install dialog asks about a portal, by the variable that passes it on. */
const PORTAL_SETTINGS = {
  PORTAL_URL: text(
    "Zuar Portal URL",
    "Such as https://name.zuarbase.net. Leave it empty if you use no portal.",
    false,
  ),
  PORTAL_API_KEY: text("Portal API key", "From Admin > Auth > API Keys in the portal.", true),
  PORTAL_USER_ID: text("Portal user ID", "The UUID of the key's user.", true),
  PORTAL_DISABLE_TOOLS: text(
    "Portal: tools to leave out",
    "Sets or single tools, such as: users, config",
    false,
  ),
  PORTAL_READONLY: toggle("Portal: read only", "Refuse every change to the portal."),
  PORTAL_ALLOW_DATA_WRITES: toggle(
    "Portal: allow data changes",
    "Datasources and databases, with your approval each time.",
  ),
  PORTAL_ALLOW_ADMIN_WRITES: toggle(
    "Portal: allow admin changes",
    "Accounts and settings, with your approval each time.",
  ),
};

/** Claude Desktop unpacks every file with mode 0600, and again at each update (modelcontextprotocol/mcpb#294). */
const MAKE_EXECUTABLE = '[ -x "$0" ] || /bin/chmod u+x "$0"; exec "$0" "$@"';

export function manifest(target: Target, entry: string): object {
  const binary = `\${__dirname}/${entry}`;
  const [command, ...args] = target.os === "windows" ? [binary] : ["/bin/sh", "-c", MAKE_EXECUTABLE, binary];
  const portal = Object.entries(PORTAL_SETTINGS);
  const env = {
    PERSONAL_MCP_PORTAL: "${user_config.portal_url}",
    ...Object.fromEntries(portal.map(([name]) => [name, `\${user_config.${name.toLowerCase()}}`])),
  };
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
      mcp_config: { command, args: [...args, "${user_config.folders}"], env },
    },
    tools_generated: true,
    prompts_generated: true,
    compatibility: { platforms: [target.name.split("-")[0]] },
    user_config: {
      folders: {
        type: "directory",
        title: "Folders",
        description: "The folders that the agent may read, and change with your approval.",
        multiple: true,
        required: true,
      },
      ...Object.fromEntries(portal.map(([name, setting]) => [name.toLowerCase(), setting])),
    },
  };
}
