/** Where each MCP client keeps the list of servers that it starts for this person. */
import type { Host } from "./host.ts";
import { pathsOf } from "./paths.ts";

export const CLIENT_NAMES = [
  "claude-desktop",
  "claude-code",
  "cursor",
  "vscode",
  "codex",
  "gemini",
  "opencode",
] as const;

export type ClientName = typeof CLIENT_NAMES[number];

export const CLAUDE_DESKTOP_FILE = "claude_desktop_config.json";

/** What dialogs, the browser and the SSH agent need, and some clients strip. */
export const DESKTOP_VARIABLES: readonly string[] = [
  "DISPLAY",
  "WAYLAND_DISPLAY",
  "XAUTHORITY",
  "XDG_RUNTIME_DIR",
  "DBUS_SESSION_BUS_ADDRESS",
  "SSH_AUTH_SOCK",
];

/** `namesIn` lists a folder, and gives nothing for one that is missing. */
export function clientFiles(client: ClientName, host: Host, namesIn: (folder: string) => string[]): string[] {
  const { join } = pathsOf(host.os);
  switch (client) {
    case "claude-desktop": {
      const folders = [join(applicationData(host), "Claude"), ...packagedClaudeFolders(host, namesIn)];
      return folders.map((folder) => join(folder, CLAUDE_DESKTOP_FILE));
    }
    case "claude-code":
      return [join(host.env("CLAUDE_CONFIG_DIR") || host.home, ".claude.json")];
    case "cursor":
      return [join(host.home, ".cursor", "mcp.json")];
    case "vscode":
      return [join(applicationData(host), "Code", "User", "mcp.json")];
    case "codex":
      return [join(host.env("CODEX_HOME") || join(host.home, ".codex"), "config.toml")];
    case "gemini":
      return [join(host.env("GEMINI_CLI_HOME") || host.home, ".gemini", "settings.json")];
    case "opencode": {
      const folder = join(host.env("XDG_CONFIG_HOME") || join(host.home, ".config"), "opencode");
      return [join(folder, namesIn(folder).includes("opencode.jsonc") ? "opencode.jsonc" : "opencode.json")];
    }
  }
}

export function claudeCodeSettings({ os, home, env }: Host): string {
  const { join } = pathsOf(os);
  return join(env("CLAUDE_CONFIG_DIR") || join(home, ".claude"), "settings.json");
}

function applicationData({ os, home, env }: Host): string {
  const { join } = pathsOf(os);
  if (os === "windows") return env("APPDATA") || join(home, "AppData", "Roaming");
  if (os === "darwin") return join(home, "Library", "Application Support");
  return env("XDG_CONFIG_HOME") || join(home, ".config");
}

/** Windows redirects the AppData of an MSIX package, which is how Claude Desktop is installed there. */
function packagedClaudeFolders({ os, home, env }: Host, namesIn: (folder: string) => string[]): string[] {
  if (os !== "windows") return [];
  const { join } = pathsOf(os);
  const packages = join(env("LOCALAPPDATA") || join(home, "AppData", "Local"), "Packages");
  return namesIn(packages)
    .filter((name) => name.startsWith("Claude_"))
    .map((name) => join(packages, name, "LocalCache", "Roaming", "Claude"));
}
