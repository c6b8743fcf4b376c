/** The names in the person's SSH config. OpenSSH can resolve a name, but cannot list them. */
import { globSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { attempting } from "../../base/failure.ts";
import type { Host } from "../../platform/host.ts";
import { expandHome } from "../../platform/paths.ts";
import { sshConfigFile } from "./openssh.ts";

/** Only these lines are read. The `ssh-config` package throws on others that OpenSSH accepts. */
const DIRECTIVE = /^[ \t]*(host|include)[ \t=]+(.*)$/gim;
const ARGUMENT = /"([^"]*)"|'([^']*)'|#.*|(\S+)/g;

/** Every `Host` name that is not a pattern, `Include` followed. */
export function hostAliases(host: Host): string[] {
  const config = sshConfigFile(host);
  const files = new Set([config]);
  const aliases = new Set<string>();
  for (const file of files) {
    const text = attempting(
      `read ${file}`,
      () => statSync(file, { throwIfNoEntry: false })?.isFile() ? Deno.readTextFileSync(file) : "",
    );
    for (const [, keyword = "", rest = ""] of text.matchAll(DIRECTIVE)) {
      for (const [, double, single, bare] of rest.matchAll(ARGUMENT)) {
        const value = double ?? single ?? bare;
        if (value === undefined) continue;
        if (keyword.toLowerCase() === "include") {
          const matches = globSync(expandHome(value, host).replaceAll("\\", "/"), { cwd: dirname(config) });
          for (const match of matches.sort()) files.add(resolve(dirname(config), match));
        } else if (!/[*?!]/.test(value)) aliases.add(value);
      }
    }
  }
  return [...aliases];
}
