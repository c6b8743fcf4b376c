/** Places that are special on every machine, whatever the config says. */

/** Files that tell an MCP client what to start. They often hold tokens too. */
const MCP_CLIENT_CONFIGS = [
  "**/claude_desktop_config.json*",
  "~/.claude.json*",
  "~/.claude/.credentials.json",
  "~/.cursor/mcp.json*",
  "~/.codex/config.toml*",
  "~/.codex/auth.json",
  "~/.gemini/*.json*",
  "**/opencode/opencode.json*",
  "~/.local/share/opencode/*auth.json",
  "~/.codeium/windsurf/mcp_config.json",
  "**/Code/User/mcp.json*",
];

/** Hidden from every tool, on top of `paths_deny`. `~` is the person's home. */
export const CREDENTIAL_PATHS: readonly string[] = [
  "**/.ssh",
  "**/.gnupg",
  "**/.aws",
  "**/.azure",
  "**/.kube",
  "**/.docker/config.json",
  "**/.git-credentials",
  "**/.netrc",
  "**/_netrc",
  "**/.pypirc",
  "**/.pgpass",
  "**/.zuar-portal/config.json",
  "**/id_rsa",
  "**/id_dsa",
  "**/id_ecdsa",
  "**/id_ed25519",
  "~/.npmrc",
  "~/.cargo/credentials*",
  "~/.gem/credentials",
  "~/.m2/settings*.xml",
  "~/.gradle/gradle.properties",
  "~/.terraform.d/credentials*",
  "~/.vault-token",
  "~/.password-store",
  "~/.cloudflared",
  "~/.Xauthority",
  "~/.config/gh",
  "~/.config/gcloud",
  "~/.config/git/credentials",
  "~/.config/rclone",
  "~/.config/op",
  "~/.local/share/keyrings",
  "~/.local/share/kwalletd",
  "~/Library/Keychains",
  "~/Library/Cookies",
  "~/Library/Safari",
  "~/AppData/Roaming/GitHub CLI",
  "~/AppData/Roaming/gcloud",
  "~/AppData/Roaming/Microsoft/Credentials",
  "~/AppData/Roaming/Microsoft/Protect",
  "~/AppData/Local/Microsoft/Credentials",
  "**/Code/User/globalStorage",
  "**/.mozilla",
  "**/.config/google-chrome",
  "**/.config/chromium",
  "**/.config/microsoft-edge",
  "**/BraveSoftware",
  "~/snap/chromium",
  "~/Library/Application Support/Google/Chrome",
  "~/Library/Application Support/Microsoft Edge",
  "~/Library/Application Support/Firefox",
  "~/AppData/Local/Google/Chrome/User Data",
  "~/AppData/Local/Microsoft/Edge/User Data",
  "~/AppData/Roaming/Mozilla",
  "**/.bash_history",
  "**/.zsh_history",
  "**/.python_history",
  "**/.node_repl_history",
  "**/.psql_history",
  "**/.mysql_history",
  "**/fish_history",
  "**/ConsoleHost_history.txt",
  ...MCP_CLIENT_CONFIGS,
];

/** Files that run later by themselves. Each change to one is approved on its own. */
export const RUNS_LATER_PATHS: readonly string[] = [
  "**/.bashrc",
  "**/.bash_profile",
  "**/.bash_login",
  "**/.bash_logout",
  "**/.bash_aliases",
  "**/.profile",
  "**/.zshrc",
  "**/.zshenv",
  "**/.zprofile",
  "**/.zlogin",
  "**/.envrc",
  "**/.config/fish",
  "**/profile.ps1",
  "**/Microsoft.*_profile.ps1",
  "**/.gitconfig",
  "**/.config/git",
  "**/.git",
  "**/.githooks",
  "**/.husky",
  "**/.mcp.json",
  "**/.cursor/mcp.json",
  "**/.vscode/mcp.json",
  "**/.vscode/tasks.json",
  "**/.vscode/settings.json",
  "**/*.code-workspace",
  "**/.zed/tasks.json",
  "**/.zed/settings.json",
  "**/.cursor/hooks.json",
  "**/.claude/settings*.json",
  "**/.claude/hooks",
  "**/.codex/config.toml",
  "**/.gemini/settings.json",
  "**/opencode.json*",
  "**/.opencode",
  "**/.config/opencode",
  "**/.config/autostart",
  "**/.config/systemd",
  "**/Library/LaunchAgents",
  "**/Start Menu/Programs/Startup",
  ...MCP_CLIENT_CONFIGS,
];

/** The entries of a git folder that decide what git starts. */
export const GIT_RUNS: readonly string[] = ["config", "config.worktree", "hooks", "commondir"];

/** Dependency, build and version-control folders: large or fragile, but not secret. */
const BULK_PATTERN =
  /^(\*+[\\/])?(node_modules|\.git|bin|obj|dist|build|target|vendor|\.?venv|__pycache__)([\\/]\**)?$/;

export function isBulkPattern(pattern: string): boolean {
  return BULK_PATTERN.test(pattern);
}

/** Secret files that a project's own programs must read: its environment, and Terraform's state. */
export function isProjectSecret(name: string): boolean {
  return /^\.(env|dev\.vars)($|[.-])|\.env$|\.tfstate($|\.)/.test(name);
}

/** Whether a POSIX path is a repository's `.git`, or lies in one. */
export function isInGitFolder(path: string): boolean {
  return /\/\.git(\/|$)/.test(path);
}
