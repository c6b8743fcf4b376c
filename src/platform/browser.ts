import type { Host } from "./host.ts";

/** The program that shows a local HTML file in the person's browser, or undefined without a desktop. */
export function browserProgram(host: Host): string | undefined {
  const chosen = host.env("BROWSER");
  if (chosen) return chosen;
  if (host.os === "darwin") return "/usr/bin/open";
  if (host.os === "windows") return `${host.env("SystemRoot") ?? "C:\\Windows"}\\explorer.exe`;
  return host.env("DISPLAY") || host.env("WAYLAND_DISPLAY") ? "xdg-open" : undefined;
}
