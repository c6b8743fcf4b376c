/** Installs the packages outside the checkout, as a user would. scripts/test_release.sh runs this. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { mcpb } from "../../scripts/ship/mcpb.ts";
import { ROOT } from "../../scripts/ship/project.ts";
import { binaryName, TARGETS } from "../../scripts/ship/targets.ts";
import { VERSION } from "../../src/platform/self.ts";
import { findProgram, run } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { connectTo, readAndWrite } from "./flows.ts";

/** A PATH with Node and git but no Deno, which the package must bring. */
function pathWithoutDeno(ws) {
  const folder = join(ws.base, "programs");
  Deno.mkdirSync(folder, { recursive: true });
  for (const name of ["node", "npm", "git"]) Deno.symlinkSync(findProgram(name), join(folder, name));
  return `${folder}:/usr/bin:/bin`;
}

async function installAndUse(source) {
  await using ws = new Workspace();
  const [prefix, PATH] = [join(ws.base, "prefix"), pathWithoutDeno(ws)];
  run("npm", ["install", "-g", source], { cwd: ws.base, env: { PATH, npm_config_prefix: prefix } });
  const program = join(prefix, "bin", "personal-mcp");
  assert.equal(run(program, ["--version"], { env: { PATH } }), `${VERSION}\n`);
  const env = { PATH, DENO_DIR: join(ws.base, "cache") };
  await using launched = await connectTo(ws, [program], env);
  await readAndWrite(ws, launched);

  const { command, args } =
    JSON.parse(run(program, ["install", "--print"], { env: ws.env(env) })).mcpServers["personal-mcp"];
  assert.ok(command.startsWith(prefix) && args.at(-1).startsWith(prefix));
  await using direct = await connectTo(ws, [command, ...args], { ...env, PATH: "" });
  await readAndWrite(ws, direct);
  assert.equal(new Deno.Command(program, { args: ["--nope"], env }).outputSync().code, 2);
}

Deno.test("deno task package", async (t) => {
  await using ws = new Workspace();
  // Stand-ins for the binaries, whose bytes the packing does not look at.
  for (const target of TARGETS) ws.write(binaryName(target), `#!/bin/sh\necho ${target.name} "$1"`);
  run(Deno.execPath(), ["task", "package", ws.root]);
  const tarball = ws.path(`personal-mcp-${VERSION}.tgz`);

  await t.step("the tarball installs, reads and writes", () => installAndUse(tarball));
  await t.step("npx runs it", () => {
    assert.equal(run("npx", ["-y", `file:${tarball}`, "--version"], { cwd: ws.base }), `${VERSION}\n`);
  });
  await t.step("each .mcpb is valid and starts its own system's binary", async () => {
    for (const { name } of TARGETS) {
      await mcpb("unpack", ws.path(`personal-mcp-${name}.mcpb`), ws.path(name));
      await mcpb("validate", ws.path(name, "manifest.json"));
      const { server, compatibility } = JSON.parse(ws.read(`${name}/manifest.json`));
      const [command, ...args] = [server.mcp_config.command, ...server.mcp_config.args].map((part) =>
        part.replace("${__dirname}", ws.path(name)).replace("${user_config.folders}", "/my $code")
      );
      // As Claude Desktop unpacks it. Windows has no execute bit.
      Deno.chmodSync(ws.path(name, server.entry_point), name.startsWith("win32") ? 0o700 : 0o600);
      assert.equal(run(command, args), `${name} /my $code\n`);
      assert.equal(server.entry_point.endsWith(".exe"), compatibility.platforms[0] === "win32");
    }
  });
  await t.step("the libraries' licences go along", () => {
    assert.match(ws.read("THIRD_PARTY_LICENSES.txt"), /===== zod .* \(MIT\) =====\s+MIT License/);
  });
  await t.step("every file has a checksum", () => {
    assert.equal(
      run("sha256sum", ["--check", "SHA256SUMS"], { cwd: ws.root }).match(/: OK/g).length,
      2 * TARGETS.length + 3,
    );
  });
});

Deno.test("the last commit installs from a git URL, reads and writes", () =>
  installAndUse(`git+file://${ROOT}`));
