import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Host } from "./host.ts";
import { type AllowedFolders, outputOf, trustedPath } from "./programs.ts";

/** The program that shows a local HTML file in the person's browser, or undefined without a desktop. */
export function browserProgram(host: Host): string | undefined {
  const chosen = host.env("BROWSER");
  if (chosen) return chosen;
  if (host.os === "darwin") return "/usr/bin/open";
  if (host.os === "windows") return `${host.env("SystemRoot") ?? "C:\\Windows"}\\explorer.exe`;
  return host.env("DISPLAY") || host.env("WAYLAND_DISPLAY") ? "xdg-open" : undefined;
}

/** A Snap browser, as Ubuntu ships, cannot read the home's hidden folders. This is a folder that it can read. */
export async function snapBrowserFolder(host: Host, paths: AllowedFolders): Promise<string | undefined> {
  const snaps = join(host.home, "snap");
  if (host.os !== "linux" || !existsSync(snaps)) return undefined;
  const env = { ...Deno.env.toObject(), PATH: trustedPath("xdg-mime", host.env("PATH"), paths) };
  const handler = await outputOf("xdg-mime", ["query", "default", "text/html"], { env });
  // Snap names its desktop entries SNAP_APP.desktop.
  const snap = /^([a-z0-9-]+)_[\w-]+\.desktop$/.exec(handler?.trim() ?? "")?.[1];
  const folder = snap && join(snaps, snap, "common");
  return folder && existsSync(folder) ? folder : undefined;
}
