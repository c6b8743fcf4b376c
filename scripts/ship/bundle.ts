/** `deno bundle` has no way to leave a dependency's unused parts out, and they would double the start-up. */
import { copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build, type Plugin } from "rolldown";
import project from "../../deno.json" with { type: "json" };
import { BUNDLE_FLAGS, PERMISSION_FLAGS } from "../../src/platform/self.ts";
import { ROOT, run, Scratch } from "./project.ts";
import { PTY, PTY_ADDONS, ptyModules } from "./pty_package.ts";

const ENTRIES = { main: "main.ts", worker: "src/sandbox/worker.ts" };

/** The SDK's default would load Ajv, which serves only tools that have no zod schema. */
const SDK_SHIMS = `
  export { default as process } from "node:process";
  export class DefaultJsonSchemaValidator {
    getValidator() { throw new Error("This build has no JSON Schema validator. Use a zod schema."); }
  }
`;

export async function bundle(folder: string): Promise<void> {
  using scratch = new Scratch();
  const nodeModules = await installDependencies(scratch.path);
  const replacements = { "@modelcontextprotocol/server/_shims": SDK_SHIMS, ...ptyModules(nodeModules) };
  rmSync(folder, { recursive: true, force: true });
  // One at a time: a chunk shared by both would make each load code that only the other uses.
  for (const [name, source] of Object.entries(ENTRIES)) {
    await build({
      input: { [name]: join(ROOT, source) },
      platform: "node",
      tsconfig: false,
      preserveEntrySignatures: false,
      resolve: { modules: ["node_modules", nodeModules], mainFields: ["module", "main"] },
      plugins: [replacing(replacements), textImports()],
      output: { dir: folder, minify: true, chunkFileNames: `${name}-[name]-[hash].js`, comments: false },
    });
  }
  writeFileSync(
    join(folder, "flags.json"),
    JSON.stringify(["--quiet", ...BUNDLE_FLAGS, ...PERMISSION_FLAGS]),
  );
}

/** Lays the locked packages out as a node_modules folder, which is what a bundler can resolve. */
async function installDependencies(folder: string): Promise<string> {
  const addons = PTY_ADDONS.map((addon) => [addon, project.imports[PTY].replace(PTY, addon)]);
  const imports = { ...project.imports, ...Object.fromEntries(addons) };
  writeFileSync(join(folder, "deno.json"), JSON.stringify({ imports, nodeModulesDir: "auto" }));
  copyFileSync(join(ROOT, "deno.lock"), join(folder, "deno.lock"));
  await run(Deno.execPath(), ["install"], { cwd: folder });
  return join(folder, "node_modules");
}

function replacing(sources: Readonly<Record<string, string>>): Plugin {
  return {
    name: "replacing",
    resolveId: (id) => Object.hasOwn(sources, id) ? `\0${id}` : null,
    load: (id) => id.startsWith("\0") ? sources[id.slice(1)] : null,
  };
}

/** Rolldown does not show import attributes to plugins, so `with { type: "text" }` becomes a suffix. */
function textImports(): Plugin {
  return {
    name: "text imports",
    transform: {
      filter: { code: 'type: "text" };' },
      handler: (code) => code.replace(/" with \{ type: "text" \};/g, '?text";'),
    },
    load: {
      filter: { id: /\?text$/ },
      handler: (id) => ({ code: readFileSync(id.replace(/\?text$/, ""), "utf8"), moduleType: "text" }),
    },
  };
}
