/** A native add-on cannot run from inside a bundle or a binary, so the build carries it as data. */
import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { sha256 } from "../base/digest.ts";
import { withFileLock, writeOwnFile } from "../base/own_files.ts";

/** Gzipped and in Base64, by their paths under node_modules. */
export type PackedFiles = Readonly<Record<string, string>>;

/** Unpacks the files once, in our data folder where no tool can change them, and loads a package. */
export function requirePacked(name: string, files: PackedFiles, dataFolder: string): unknown {
  const folder = join(dataFolder, "native", sha256(JSON.stringify(files)).slice(0, 16));
  withFileLock(folder, () => {
    for (const [file, packed] of Object.entries(files)) {
      const path = join(folder, "node_modules", file);
      // Executable, because macOS starts terminals through a helper program.
      if (!existsSync(path)) writeOwnFile(path, gunzipSync(Buffer.from(packed, "base64")), 0o700);
    }
  });
  return createRequire(import.meta.url)(join(folder, "node_modules", name));
}
