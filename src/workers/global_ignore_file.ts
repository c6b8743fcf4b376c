import { isAbsolute, join, resolve } from "node:path";
import { orUndefined } from "../base/failure.ts";
import { decodeLossy } from "../base/text.ts";
import type { Settings } from "../config/settings.ts";
import { personalGitFolder } from "../platform/git_folder.ts";

const MAX_INCLUDE_DEPTH = 10;

/** Each `core.excludesFile` in a git config and its includes. Asking git would delay the first call. */
export function excludesFilesIn(config: string, home: string, depth = 0): string[] {
  const text = depth < MAX_INCLUDE_DEPTH && orUndefined(() => decodeLossy(Deno.readFileSync(config))) || "";
  let section = "";
  return text.split("\n").flatMap((line) => {
    const [, header, key = "", value = ""] =
      /^\s*(?:\[(.*?)\])?\s*(?:(\w+)\s*=((?:"[^"]*"|[^"#;])*))?/.exec(line) ?? [];
    section = header ?? section;
    const named = value.trim().replaceAll('"', "").replaceAll("\\\\", "\\").replace(
      /^~(?=[\\/])/,
      () => home,
    );
    const setting = `${section}.${key}`.toLowerCase();
    if (setting === "include.path") return excludesFilesIn(resolve(config, "..", named), home, depth + 1);
    return setting === "core.excludesfile" ? [named] : [];
  });
}

/** Where git looks for the person's own ignore rules. */
export function globalIgnoreFile({ host }: Settings): string {
  const folder = personalGitFolder(host);
  const named = [join(folder, "config"), join(host.home, ".gitconfig")]
    .flatMap((config) => excludesFilesIn(config, host.home)).findLast(isAbsolute);
  // A worker may read this path, so it must not be a whole folder.
  return named !== undefined && orUndefined(() => Deno.statSync(named).isFile)
    ? named
    : join(folder, "ignore");
}
