/** Turns the PTY library, which must lie on disk, into modules that carry its files and unpack them. */
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { gzipSync } from "node:zlib";
import type { PackedFiles } from "../../src/platform/packed_files.ts";
import { ROOT } from "./project.ts";
import { TARGETS } from "./targets.ts";

export const PTY = "@lydell/node-pty";

/** The library keeps each system's add-on in a package of its own. Windows needs none. */
export const PTY_ADDONS: readonly string[] = TARGETS.filter(({ os }) => os !== "windows").map(({ name }) =>
  `${PTY}-${name}`
);

/** Each add-on is a module of its own, so that a machine reads only the one that it needs. */
export function ptyModules(nodeModules: string): Record<string, string> {
  const addons = PTY_ADDONS.map((
    addon,
  ) => [addon, { ...packed(nodeModules, PTY), ...packed(nodeModules, addon) }]);
  return {
    ...Object.fromEntries(
      addons.map(([addon, files]) => [addon, `export default ${JSON.stringify(files)};`]),
    ),
    [PTY]: `
      import process from "node:process";
      import { requirePacked } from ${JSON.stringify(join(ROOT, "src/platform/packed_files.ts"))};
      import { locate } from ${JSON.stringify(join(ROOT, "src/config/load.ts"))};
      const addons = { ${PTY_ADDONS.map((addon) => `"${addon}": () => import("${addon}")`).join(", ")} };
      const { default: files } = await addons["${PTY}-" + process.platform + "-" + process.arch]();
      export const { spawn } = requirePacked("${PTY}", files, locate({}).data);
    `,
  };
}

function packed(nodeModules: string, name: string): PackedFiles {
  const files = readdirSync(join(nodeModules, name), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !/\.(md|d\.ts)$/.test(entry.name))
    .map((entry) => join(entry.parentPath, entry.name))
    .sort();
  return Object.fromEntries(files.map((file) => [
    relative(nodeModules, file).replaceAll("\\", "/"),
    gzipSync(readFileSync(file)).toString("base64"),
  ]));
}
