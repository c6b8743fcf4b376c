/** An npm registry and a Python index on loopback, with one package each: `tidy`, which trims line ends. */
import { createHash } from "node:crypto";
import { dirname, join } from "node:path";
import { run } from "../ship/project.ts";

const MANIFEST = { name: "tidy", version: "1.0.0", bin: { tidy: "index.js" } };
const WHEEL = "tidy-1.0-py3-none-any.whl";
const FILES = {
  "package/package.json": JSON.stringify(MANIFEST),
  "package/index.js": `#!/usr/bin/env node
const fs = require("fs"), [mode, ...files] = process.argv.slice(2);
for (const file of files) {
  const text = fs.readFileSync(file, "utf8"), tidy = text.replace(/ +$/gm, "");
  if (mode === "--write") fs.writeFileSync(file, tidy); else if (tidy !== text) process.exitCode = 1;
}\n`,
  "tidy.py": `import pathlib, re, sys
for path in map(pathlib.Path, sys.argv[1:]): path.write_text(re.sub(r"(?m) +$", "", path.read_text()))\n`,
  "tidy-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: tidy\nVersion: 1.0\n",
  "tidy-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
  "tidy-1.0.dist-info/RECORD": "tidy.py,,\n",
};

/** `env` points the package managers at it. `cwd` is an empty folder to build the packages in. */
export async function serveRegistry(cwd: string): Promise<AsyncDisposable & { env: Record<string, string> }> {
  for (const [name, content] of Object.entries(FILES)) {
    Deno.mkdirSync(dirname(join(cwd, name)), { recursive: true });
    Deno.writeTextFileSync(join(cwd, name), content);
  }
  await run("tar", ["czf", "tidy.tgz", "package"], { cwd });
  await run("zip", ["-qrD", WHEEL, "tidy.py", "tidy-1.0.dist-info"], { cwd });
  const tarball = Deno.readFileSync(join(cwd, "tidy.tgz"));
  const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, ({ url }) => {
    const { pathname, origin } = new URL(url);
    if (pathname === "/tidy/-/tidy-1.0.0.tgz") return new Response(tarball);
    if (pathname === `/${WHEEL}`) return new Response(Deno.readFileSync(join(cwd, WHEEL)));
    if (pathname === "/simple/tidy/") {
      return new Response(`<a href="/${WHEEL}">${WHEEL}</a>`, { headers: { "content-type": "text/html" } });
    }
    if (pathname !== "/tidy") return new Response("", { status: 404 });
    const version = { ...MANIFEST, dist: { tarball: `${origin}/tidy/-/tidy-1.0.0.tgz`, integrity } };
    return Response.json({ name: "tidy", "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version } });
  });
  const origin = `http://127.0.0.1:${server.addr.port}`;
  return {
    env: {
      npm_config_registry: origin,
      pnpm_config_registry: origin,
      npm_config_audit: "false",
      npm_config_update_notifier: "false",
      pnpm_config_update_notifier: "false",
      PIP_INDEX_URL: `${origin}/simple`,
      PIP_DISABLE_PIP_VERSION_CHECK: "1",
      UV_DEFAULT_INDEX: `${origin}/simple`,
      UV_PYTHON_DOWNLOADS: "never",
      GOPROXY: "off",
      GOTOOLCHAIN: "local",
      CARGO_NET_OFFLINE: "true",
    },
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}
