import { join } from "node:path";
import type { Host } from "./host.ts";

/** Where git looks for the person's own config, ignore rules and attributes. */
export function personalGitFolder({ env, home }: Pick<Host, "env" | "home">): string {
  return join(env("XDG_CONFIG_HOME") || join(home, ".config"), "git");
}
