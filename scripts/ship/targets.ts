import type { Os } from "../../src/platform/host.ts";

/** The systems that we ship for. */
export interface Target {
  /** `process.platform` and `process.arch`, as npm packages and our release files spell them. */
  readonly name: string;
  readonly os: Os;
  /** Deno's name for it. */
  readonly triple: string;
}

export const TARGETS: readonly Target[] = [
  { name: "linux-x64", os: "linux", triple: "x86_64-unknown-linux-gnu" },
  { name: "linux-arm64", os: "linux", triple: "aarch64-unknown-linux-gnu" },
  { name: "darwin-x64", os: "darwin", triple: "x86_64-apple-darwin" },
  { name: "darwin-arm64", os: "darwin", triple: "aarch64-apple-darwin" },
  { name: "win32-x64", os: "windows", triple: "x86_64-pc-windows-msvc" },
  { name: "win32-arm64", os: "windows", triple: "aarch64-pc-windows-msvc" },
];

export function executableName(stem: string, target: Target): string {
  return target.os === "windows" ? `${stem}.exe` : stem;
}

/** The general binary's name in a release. */
export function binaryName(target: Target): string {
  return executableName(`personal-mcp-${target.name}`, target);
}
