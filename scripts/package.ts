/** Packs the npm tarball, and an .mcpb bundle for each binary that `deno task compile` left in release/. */
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { configJsonSchema } from "../src/config/json_schema.ts";
import { bundle } from "./ship/bundle.ts";
import { writeChecksums } from "./ship/checksums.ts";
import { LICENSES_FILE } from "./ship/licenses.ts";
import { packMcpb } from "./ship/mcpb.ts";
import { DIST, RELEASE, ROOT, run } from "./ship/project.ts";
import { binaryName, TARGETS } from "./ship/targets.ts";

const release = resolve(Deno.args[0] ?? RELEASE);
mkdirSync(release, { recursive: true });

await bundle(DIST);
const tarball = await run("npm", ["pack", "--silent", "--pack-destination", release], {
  cwd: ROOT,
});
console.log(`Packed ${tarball.trim()}`);
writeFileSync(join(release, "config.schema.json"), configJsonSchema());
copyFileSync(join(DIST, LICENSES_FILE), join(release, LICENSES_FILE));

for (const target of TARGETS) {
  const binary = join(release, binaryName(target));
  const name = `personal-mcp-${target.name}.mcpb`;
  if (existsSync(binary)) {
    await packMcpb(target, binary, join(release, name));
    console.log(`Packed ${name}`);
  } else console.log(`Skipped ${name}: run \`deno task compile --target ${target.name}\` first`);
}
writeChecksums(release);
