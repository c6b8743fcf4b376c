import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../../src/base/digest.ts";

const FILE = "SHA256SUMS";

/** Lists every file of a folder, in the form that `sha256sum --check` reads. */
export function writeChecksums(folder: string): void {
  const names = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.name !== FILE).map((entry) => entry.name).sort();
  writeFileSync(
    join(folder, FILE),
    names.map((name) => `${sha256(readFileSync(join(folder, name)))}  ${name}\n`).join(""),
  );
}
