import type { Host } from "../platform/host.ts";

/** The programs that tell us the login PATH, and that list and end processes. */
export function systemHelpers({ os, env }: Host): string[] {
  if (os !== "windows") return ["/bin/sh", "ps", env("SHELL") ?? "/bin/sh"];
  return ["reg.exe", "taskkill.exe", "tasklist.exe", "powershell.exe"];
}
