import assert from "node:assert/strict";
import { CLIENT_NAMES, clientFiles } from "../../src/platform/client_files.ts";

const filesOn = (os, home, env = {}, packages = []) =>
  CLIENT_NAMES.flatMap((client) =>
    clientFiles(client, { os, home, env: (name) => env[name] }, () => packages)
  );

Deno.test("client files on Windows, with a redirected AppData and a packaged Claude Desktop", () => {
  assert.deepEqual(
    filesOn("windows", "C:\\Users\\a", { APPDATA: "\\\\nas\\a\\Roaming" }, [
      "Other_1",
      "Claude_pzs8sxrjxfjjc",
    ]),
    [
      "\\\\nas\\a\\Roaming\\Claude\\claude_desktop_config.json",
      "C:\\Users\\a\\AppData\\Local\\Packages\\Claude_pzs8sxrjxfjjc\\LocalCache\\Roaming\\Claude\\claude_desktop_config.json",
      "C:\\Users\\a\\.claude.json",
      "C:\\Users\\a\\.cursor\\mcp.json",
      "\\\\nas\\a\\Roaming\\Code\\User\\mcp.json",
      "C:\\Users\\a\\.codex\\config.toml",
      "C:\\Users\\a\\.gemini\\settings.json",
      "C:\\Users\\a\\.config\\opencode\\opencode.json",
    ],
  );
});

Deno.test("client files on macOS", () => {
  assert.deepEqual(filesOn("darwin", "/Users/a", { XDG_CONFIG_HOME: "/xdg" }), [
    "/Users/a/Library/Application Support/Claude/claude_desktop_config.json",
    "/Users/a/.claude.json",
    "/Users/a/.cursor/mcp.json",
    "/Users/a/Library/Application Support/Code/User/mcp.json",
    "/Users/a/.codex/config.toml",
    "/Users/a/.gemini/settings.json",
    "/xdg/opencode/opencode.json",
  ]);
});

Deno.test("client files on Linux follow each client's own variable", () => {
  const env = { XDG_CONFIG_HOME: "/x", CLAUDE_CONFIG_DIR: "/c", CODEX_HOME: "/o", GEMINI_CLI_HOME: "/g" };
  assert.deepEqual(filesOn("linux", "/home/a", env), [
    "/x/Claude/claude_desktop_config.json",
    "/c/.claude.json",
    "/home/a/.cursor/mcp.json",
    "/x/Code/User/mcp.json",
    "/o/config.toml",
    "/g/.gemini/settings.json",
    "/x/opencode/opencode.json",
  ]);
});
