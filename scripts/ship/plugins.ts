/** The few things that the bundler must be taught. */
import { readFileSync } from "node:fs";
import process from "node:process";
import type { Plugin } from "rolldown";

/** Deno takes about 15 ms to load these, because each brings Node's streams along. */
const SLOW_BUILTINS = [
  "child_process",
  "crypto",
  "fs",
  "fs/promises",
  "module",
  "readline",
  "readline/promises",
  "vm",
  "zlib",
];
const BUILTIN_IMPORT = /^import (\w+|\{[^}]*\}) from ["']node:([\w/]+)["'];$/gm;
const BASE64_LITERAL = /(?<=Uint8Array\.fromBase64\()[`"]([\w+/=]+)[`"](?=\))/g;

/** Swaps modules, named by specifier or by absolute path, for the given source. */
export function replacing(sources: Readonly<Record<string, string>>): Plugin {
  return {
    name: "replacing",
    resolveId: (id) => Object.hasOwn(sources, id) ? `\0${id}` : null,
    load: (id) => sources[id.replace(/^\0/, "")],
  };
}

/** Rolldown does not show import attributes to plugins, so `with { type: "text" }` or "bytes" becomes a suffix. */
export function rawImports(): Plugin {
  const suffix = /\?(text|bytes)$/;
  return {
    name: "raw imports",
    transform: {
      filter: { code: /type: "(text|bytes)"/ },
      handler: (code) => code.replace(/" with \{\s*type: "(text|bytes)",?\s*\};/g, '?$1";'),
    },
    resolveId: {
      filter: { id: suffix },
      async handler(id, importer) {
        const file = await this.resolve(id.replace(suffix, ""), importer);
        return file && file.id + id.slice(id.lastIndexOf("?"));
      },
    },
    load: {
      filter: { id: suffix },
      handler(id) {
        const content = readFileSync(id.replace(suffix, ""));
        if (id.endsWith("?text")) return { code: content.toString(), moduleType: "text" };
        return {
          code: `export default Uint8Array.fromBase64("${content.toString("base64")}");`,
          moduleType: "js",
        };
      },
    },
    // This runs after the minifier, which removes comments.
    generateBundle(_, files) {
      for (const file of Object.values(files)) {
        if (file.type === "chunk") file.code = withBase64InComments(file.code);
      }
    },
  };
}

/**
 * Deno and V8 each parse a chunk, and both pass over a comment several times as fast as over a string. A function's
 * source text includes its comments, and base64 has no `*` that could end one.
 */
function withBase64InComments(code: string): string {
  const [start, end] = ["()=>{/*", "*/}"];
  return code.replace(
    BASE64_LITERAL,
    (_, base64) => `String(${start}${base64}${end}).slice(${start.length},-${end.length})`,
  );
}

/** In our code and commander's, loads a slow built-in when it is first used instead of when it is imported. */
export function lazyBuiltins(): Plugin {
  return {
    name: "lazy built-ins",
    transform: {
      filter: { id: /\.ts$|[\\/]commander[\\/]/ },
      handler: (code) =>
        code.replace(BUILTIN_IMPORT, (statement, names, builtin) => lazily(names, builtin) ?? statement),
    },
  };
}

function lazily(imported: string, builtin: string): string | undefined {
  // The global is the same object, and Deno loads it on first use.
  if (builtin === "process" && imported === "process") return "";
  if (!SLOW_BUILTINS.includes(builtin)) return undefined;
  const module = `globalThis.process.getBuiltinModule("node:${builtin}")`;
  if (!imported.startsWith("{")) {
    return `const ${imported} = new Proxy({}, { get: (_, name) => ${module}[name] });`;
  }
  const names = imported.slice(1, -1).split(",").map((name) => name.trim()).filter((name) =>
    /^(?!type )./.test(name)
  );
  // A class or a constant has no stand-in.
  const isFunction = (name: string) =>
    /^[a-z]\w*$/.test(name) && typeof Object(process.getBuiltinModule(builtin))[name] === "function";
  if (!names.every(isFunction)) return undefined;
  return names.map((name) => `function ${name}(...args) { return (${name} = ${module}.${name})(...args); }`)
    .join(" ");
}
