/** Confinement on macOS. */
import type { Access, View } from "./view.ts";

const BASE = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata pseudo-tty ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow file-read* (literal "/") (subpath "/dev"))
(allow file-write* file-ioctl (regex #"^/dev/(null|zero|tty|ptmx|ttys[0-9]+|fd/[0-9]+|dtracehelper)$"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.bsd.dirhelper"))`;

/** IP only. Of the Unix sockets, only the resolver's; and no window server, keychain or Apple Events. */
const NETWORK = `(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip "*:*"))
(allow system-socket)
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.networkd")
  (global-name "com.apple.trustd.agent")
  (global-name "com.apple.FSEvents"))`;

const HIDDEN = ["(deny file-read* file-write* %)"];

/** Seatbelt cannot mount, so there is no scratch folder other than the one that TMPDIR names. */
const RULES: Readonly<Record<Access, readonly string[]>> = {
  read: ["(allow file-read* %)", "(deny file-write* %)"],
  write: ["(allow file-read* file-write* %)"],
  scratch: [],
  empty: ["(deny file-read-data file-write* %)"],
  "hidden-file": HIDDEN,
  "hidden-folder": HIDDEN,
};

/** The arguments of `sandbox-exec`. Paths go in as parameters, so no name can be read as a rule. */
export function seatbeltArguments({ paths, network }: View): string[] {
  const entries = [...paths];
  // The last rule that matches wins, and inner paths come last.
  const rules = entries.flatMap(([, access], i) => [
    ...RULES[access].map((rule) => rule.replace("%", `(subpath (param "P${i}"))`)),
    ...access === "write" ? [`(deny file-write-unlink (literal (param "P${i}")))`] : [],
  ]);
  const parameters = entries.map(([path], i) =>
    `-DP${i}=${path.replace(/^\/(etc|tmp|var)(?=\/|$)/, "/private$&")}`
  );
  return ["-p", [BASE, ...network ? [NETWORK] : [], ...rules].join("\n"), ...parameters];
}
