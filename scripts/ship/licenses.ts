/** The notices that the bundled libraries' licences ask us to pass on. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const LICENSES_FILE = "THIRD_PARTY_LICENSES.txt";

/** `files` are the paths of all that went into the bundle. */
export function licensesOf(files: readonly string[]): string {
  const folders = files.flatMap((file) =>
    /^.*[\\/]node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(file)?.[0] ?? []
  );
  return [...new Set(folders)].map(noticeOf).sort().join("\n\n");
}

function noticeOf(folder: string): string {
  const read = (name: string) => readFileSync(join(folder, name), "utf8").trim();
  const { name, version, license = "see below" } = JSON.parse(read("package.json"));
  const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file)).map(read);
  return [`===== ${name} ${version} (${license}) =====`, ...texts].join("\n\n");
}
