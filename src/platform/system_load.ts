/** What is using the machine. Only program names are read: command lines can hold secrets. */
import type { Os } from "./host.ts";
import type { Environment } from "./programs.ts";

export interface ProcessLoad {
  readonly pid: number;
  readonly name: string;
  /** Percent of one core as `ps` reckons it, or on Windows the seconds used so far. */
  readonly cpu: number;
  readonly memoryBytes: number;
}

/** Prints the same columns as the `ps` below. Whole numbers only, which no locale spells differently. */
const POWERSHELL_LISTING =
  "[Console]::OutputEncoding = New-Object Text.UTF8Encoding; Get-Process | ForEach-Object " +
  "{ '{0} {1} {2} {3}' -f $_.Id, [long]$_.CPU, [long]($_.WorkingSet64 / 1024), $_.ProcessName }";

export function processListing(os: Os): { program: string; args: string[]; cpuUnit: string } {
  return os === "windows"
    ? {
      program: "powershell",
      args: ["-NoProfile", "-NonInteractive", "-Command", POWERSHELL_LISTING],
      cpuUnit: "CPU s",
    }
    : {
      program: "ps",
      args: ["-A", "-o", "pid=", "-o", "pcpu=", "-o", "rss=", "-o", os === "darwin" ? "ucomm=" : "comm="],
      cpuUnit: "CPU %",
    };
}

/** Busiest first. */
export function parseProcessListing(listing: string): ProcessLoad[] {
  return Array.from(
    listing.matchAll(/^ *(\d+) +([\d.]+) +(\d+) +(.*)$/gm),
    ([, pid, cpu, kib, name = ""]) => ({
      pid: Number(pid),
      name: name.trim(),
      cpu: Number(cpu),
      memoryBytes: Number(kib) * 1024,
    }),
  ).sort((a, b) => b.cpu - a.cpu || b.memoryBytes - a.memoryBytes);
}

export function memory(): { total: number; free: number } {
  const { total, available, free } = Deno.systemMemoryInfo();
  // Windows reports only `free`, and means by it what is available.
  return { total, free: available || free };
}

/** A shell that starts and does next to nothing. */
export function trivialCommand(os: Os, env: Environment): { program: string; args: string[] } {
  return os === "windows"
    ? { program: env.COMSPEC ?? "cmd.exe", args: ["/d", "/c", "echo", "ok"] }
    : { program: "/bin/sh", args: ["-c", "echo ok"] };
}
