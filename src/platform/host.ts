import { homedir } from "node:os";

export type Os = "linux" | "darwin" | "windows";

export const OS: Os = Deno.build.os === "windows" || Deno.build.os === "darwin" ? Deno.build.os : "linux";

/** The facts about a machine that decisions depend on, as a value, so that tests can be any OS. */
export interface Host {
  readonly os: Os;
  readonly home: string;
  env(name: string): string | undefined;
}

export function currentHost(): Host {
  return { os: OS, home: homedir(), env: (name) => Deno.env.get(name) };
}
