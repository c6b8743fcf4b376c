/** `deno bundle` has no way to leave a dependency's unused parts out, and they would double the start-up. */
import { copyFileSync, globSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build, type ChunkingContext } from "rolldown";
import project from "../../deno.json" with { type: "json" };
import { permissionFlags, RUN_FLAGS } from "../../src/platform/self.ts";
import { LICENSES_FILE, licensesOf } from "./licenses.ts";
import { lazyBuiltins, rawImports, replacing } from "./plugins.ts";
import { precomputedModules } from "./precomputed.ts";
import { ROOT, run, Scratch } from "./project.ts";
import { PTY, PTY_ADDONS, ptyModules } from "./pty_package.ts";
import { TARGETS } from "./targets.ts";

const ENTRIES = { main: "main.ts", worker: "src/worker.ts" };

/** The SDK's default would load Ajv, which serves only tools that have no zod schema. */
const SDK_SHIMS = `
  export const process = new Proxy({}, { get: (_, name) => globalThis.process[name] });
  export class DefaultJsonSchemaValidator {
    getValidator() { throw new Error("This build has no JSON Schema validator. Use a zod schema."); }
  }
`;

/** ssh2 tries these add-ons, which need a compiler, and does without them. */
const LEFT_OUT = ["cpu-features", "./crypto/build/Release/sshcrypto.node"]
  .map((name) => [name, 'module.exports = undefined; throw new Error("This build has no such add-on.");']);

/** Writes into `folder`, after removing an earlier bundle from it. */
export async function bundle(folder: string): Promise<void> {
  using scratch = new Scratch();
  const nodeModules = await installDependencies(scratch.path);
  const replacements = {
    "@modelcontextprotocol/server/_shims": SDK_SHIMS,
    ...Object.fromEntries(LEFT_OUT),
    // The version of unicode-properties for Node reads its table from a file.
    "#binary-trie": `export * from ${
      JSON.stringify(join(nodeModules, "unicode-properties/binaryTrie.browser.js"))
    };`,
    // sandbox-runtime would start `which` for each command, to find a shell that we give by its path.
    "../utils/which.js": "export const whichSync = (path) => path;",
    ...ptyModules(nodeModules),
    ...await precomputedModules(),
  };
  for (const name of globSync("{main,worker}*.js", { cwd: folder })) rmSync(join(folder, name));
  const bundled = [join(nodeModules, PTY)];
  // One at a time: a chunk shared by both would make each load code that only the other uses.
  for (const [name, source] of Object.entries(ENTRIES)) {
    const { output } = await build({
      input: { [name]: join(ROOT, source) },
      platform: "node",
      tsconfig: false,
      preserveEntrySignatures: false,
      resolve: { modules: ["node_modules", nodeModules], mainFields: ["module", "main"] },
      // An import that is not found would otherwise be left for run time, where nothing could supply it.
      onLog: (level, log, handle) => handle(log.code === "UNRESOLVED_IMPORT" ? "error" : level, log),
      plugins: [replacing(replacements), rawImports(), lazyBuiltins()],
      output: {
        dir: folder,
        // One other character would make V8 keep a whole chunk at two bytes a character.
        minify: { compress: true, mangle: true, codegen: { asciiOnly: true } },
        chunkFileNames: `${name}-[name]-[hash].js`,
        comments: false,
        codeSplitting: { groups: [chunkOf("start", START_UP), chunkOf("stdio", ["mcp/stdio.ts"])] },
      },
    });
    bundled.push(...output.flatMap((file) => file.type === "chunk" ? file.moduleIds : []));
  }
  writeFileSync(join(folder, LICENSES_FILE), licensesOf(bundled));
  // For npm/launch.js.
  const flags = TARGETS.map(({ name, os }) => [name, [...RUN_FLAGS, ...permissionFlags(os)]]);
  writeFileSync(join(folder, "flags.json"), JSON.stringify(Object.fromEntries(flags)));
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

/** What every subcommand with a runtime imports, and a worker for the commonest jobs. */
const START_UP = [
  "files/read/mod.ts",
  "files/walk/mod.ts",
  "search/find/mod.ts",
  "policy/paths.ts",
  "policy/redactor.ts",
  "workers/job.ts",
  "cli/serve.ts",
  "gate/gate.ts",
  ...["files", "permissions", "history", "shell", "journal", "projects", "health"].map((group) =>
    `tools/${group}/mod.ts`
  ),
];

/** These modules and all that they import. One file loads sooner than the dozens that they would otherwise be. */
function chunkOf(chunk: string, roots: readonly string[]) {
  let modules: Set<string> | undefined;
  const name = (id: string, context: ChunkingContext): string | null => {
    if (modules === undefined) {
      modules = new Set(roots.map((root) => join(ROOT, "src", root)));
      for (const module of modules) {
        context.getModuleInfo(module)?.importedIds.forEach((imported) => modules?.add(imported));
      }
    }
    return modules.has(id) ? chunk : null;
  };
  return { name, debugName: chunk };
}
