/**
 * Confinement on macOS. Among rules for one operation the last that matches wins, but a rule for a single
 * operation beats one for a wildcard in any order (sandbox-runtime's macos-sandbox-utils.ts).
 *
 * The rules for files are ours, because sandbox-runtime's cannot express a View. There a denial wins over all
 * that lies inside it, and .vscode, .gitmodules and git's hooks cannot be written anywhere below the server's
 * working folder, which rules out `git clone`.
 */
import { realIfVisible } from "../../platform/real_path.ts";
import type { Launch } from "../../processes/child.ts";
import { type Access, ancestors, type View } from "./view.ts";

/**
 * What the library leaves open. `(deny default)` does not cover pidinfo, which shows other processes'
 * environments (eugene1g/agent-safehouse#150), and hiding the keychain's files does not close its services.
 */
const CLOSED = `(deny process-info-pidinfo)
(allow process-info-pidinfo (target same-sandbox))
(deny mach-lookup (global-name "com.apple.SecurityServer") (global-name "com.apple.securityd.xpc"))`;

const NETWORK = `(allow system-socket (socket-domain AF_UNIX))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))`;

/** As in Codex's seatbelt_base_policy.sbpl, it can open only the terminals that it made, not the person's. */
const DEVICES = `(allow pseudo-tty)
(allow file-read* (literal "/dev") (regex #"^/dev/(u?random|autofs_nowait)$"))
(allow file-read* file-write* (regex #"^/dev/(null|zero|tty|ptmx|dtracehelper|stdin|stdout|stderr)$") (subpath "/dev/fd"))
(allow file-read* file-write* (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow file-ioctl (literal "/dev/ptmx") (regex #"^/dev/ttys[0-9]+$"))`;

/**
 * dyld reads the root, and resolving a path looks at each folder and link on the way. Apple's git, python3 and
 * make start the selected Xcode's, and first read whether its licence was accepted.
 */
const SYSTEM = `(allow file-read* (literal "/"))
(allow file-read-metadata (vnode-type DIRECTORY) (vnode-type SYMLINK) (subpath "/dev"))
(allow file-read* (regex #"^/Applications/Xcode[^/]*\\.app(/|$)") (literal "/private/var/db/xcode_select_link"))
(allow file-read* (literal "/Library/Preferences/com.apple.dt.Xcode.plist"))
(allow file-read* (literal "/Library/Preferences/.GlobalPreferences.plist"))`;

/** mktemp, xcrun and clang ignore TMPDIR. This moves their folders, as it does for WebKit and Chromium. */
const DIRHELPER_USER_DIR_SUFFIX = "personal-mcp";

/** bash 3.2 puts a here-document in /var/tmp, if `access` says that it may write there. */
const TEMPORARY = `(allow file-read* file-write*
  (regex #"^/private/var/folders/[^/]+/[^/]+/[TC0]/${DIRHELPER_USER_DIR_SUFFIX}(/|$)")
  (regex #"^/private/var/tmp/sh-thd[^/]*$"))
(allow file-write-data (literal "/private/var/tmp"))`;

const CLOSE = "(deny file-read* file-write* (subpath %))";

/** Reading and writing are ruled by wildcards alone, so that only the order decides. */
const RULES: Readonly<Partial<Record<Access, string>>> = {
  read: "(allow file-read* (subpath %))\n(deny file-write* (subpath %))",
  write: "(allow file-read* file-write* (subpath %))",
  empty: CLOSE,
  "hidden-folder": CLOSE,
  // Or `ls -l` and `git status` would fail on it.
  "hidden-file": `${CLOSE}\n(allow file-read-metadata (literal %))`,
};

/** Seatbelt matches real paths. Outer ones come first, and of two names for one file, a hidden one last. */
function realEntries({ paths }: View): (readonly [string, Access])[] {
  const rank = (access: Access) => Number(access.startsWith("hidden"));
  const real = (path: string) => {
    // A link that a command could have made must not open what it points to.
    const top = [...ancestors(path)].findLast((folder) => paths.get(folder) === "write");
    return top === undefined ? realIfVisible(path) : realIfVisible(top) + path.slice(top.length);
  };
  return [...paths].map(([path, access]) => [real(path), access] as const)
    .sort(([a, first], [b, second]) => a.length - b.length || rank(first) - rank(second));
}

/** A rule stays with its path when a folder is renamed. So the folders that lead to a rule must stay too. */
function pinned(entries: readonly (readonly [string, Access])[]): Set<string> {
  const writable = new Set(entries.flatMap(([path, access]) => access === "write" ? path : []));
  const pins = new Set(writable);
  for (const [path] of entries) {
    const above = [...ancestors(path)];
    const outermost = above.findLastIndex((folder) => writable.has(folder));
    for (const folder of above.slice(0, outermost + 1)) pins.add(folder);
  }
  return pins;
}

/** Returns what puts a launch under `sandbox-exec`. Paths go in as parameters, so no name is read as a rule. */
export async function loadSeatbelt(): Promise<(launch: Launch, view: View) => Launch> {
  const { baseProfile } = await import("./seatbelt_base.ts");
  return ({ program, args, env, cwd }, view) => {
    const parameters = new Map<string, number>();
    const about = (path: string, rule: string) => {
      if (!parameters.has(path)) parameters.set(path, parameters.size);
      return rule.replaceAll("%", `(param "P${parameters.get(path)}")`);
    };
    const entries = realEntries(view);
    const temporary = env.TMPDIR && realIfVisible(env.TMPDIR);
    const xcode = /^.*\.app(?=\/)/.exec(realIfVisible("/var/db/xcode_select_link"))?.[0];
    const profile = [
      baseProfile(view.network, temporary),
      CLOSED,
      ...view.network ? [NETWORK] : [],
      DEVICES,
      SYSTEM,
      ...xcode ? [about(xcode, "(allow file-read* (subpath %))")] : [],
      ...entries.map(([path, access]) => about(path, RULES[access] ?? "")),
      TEMPORARY,
      ...[...pinned(entries)].map((path) => about(path, "(deny file-write-unlink (literal %))")),
    ].join("\n");
    return {
      program: "/usr/bin/sandbox-exec",
      args: ["-p", profile, ...[...parameters].map(([path, i]) => `-DP${i}=${path}`), "--", program, ...args],
      // zsh puts here-documents at TMPPREFIX (anthropics/claude-code#17989).
      env: { ...env, DIRHELPER_USER_DIR_SUFFIX, ...temporary && { TMPPREFIX: `${temporary}/zsh` } },
      cwd,
    };
  };
}
