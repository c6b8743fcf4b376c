import assert from "node:assert/strict";
import { join } from "node:path";
import project from "../../deno.json" with { type: "json" };
import npmPackage from "../../package.json" with { type: "json" };
import { permissionFlags, RUN_FLAGS } from "../../src/platform/self.ts";
import { Workspace } from "../support/workspace.ts";

Deno.test("the copies of the version, of Deno's version and of the flags agree", () => {
  assert.equal(npmPackage.version, project.version);
  const workflow = Deno.readTextFileSync(new URL("../../.github/actions/setup/action.yml", import.meta.url));
  assert.deepEqual([...new Set(Object.values(npmPackage.optionalDependencies))], [
    /deno-version: (\S+)/.exec(workflow)[1],
  ]);
  assert.equal(
    project.tasks.dist,
    ["deno run", ...RUN_FLAGS, ...permissionFlags("linux"), "dist/main.js"].join(" "),
  );
});

async function flagsOf(ws, ...options) {
  const { stdout } = await ws.cli(["permissions", ...options]);
  return Object.fromEntries(
    stdout.trim().split("\n").map((line) => line.slice("--allow-".length).split("=")).map((
      [kind, list],
    ) => [kind, list?.split(",") ?? "any"]),
  );
}

Deno.test("permissions follow the roots and the groups that are on", async () => {
  await using ws = new Workspace({ files: { "../archive/a.txt": "" } });
  const archive = join(ws.home, "archive");
  ws.configure({
    security: { paths_readonly: [archive] },
    shell: { enabled: false },
    tasks: { providers: { own: { base_url: "https://llm.example:8443/v1" } } },
  });
  const [plain, readOnly, tasks, ssh] = await Promise.all(
    [[], ["--read-only"], ["--tools", "tasks"], ["--tools", "ssh"]].map((options) => flagsOf(ws, ...options)),
  );
  assert.deepEqual([plain.write, plain.net, plain.ffi], [[ws.root, ws.state], ["127.0.0.1"], undefined]);
  assert.ok(plain.read.includes(archive) && !plain.read.includes(ws.home));
  assert.deepEqual(readOnly.write, [ws.state]);
  assert.ok(tasks.net.includes("llm.example:8443"));
  assert.equal(ssh.net, "any");
});

Deno.test("a root with a comma is refused, since Deno would read it as two others", async () => {
  await using ws = new Workspace();
  assert.match(
    (await ws.cli(["permissions", "--tools", "files", "--folder", join(ws.home, "a,b")])).stderr,
    /has a comma/,
  );
});
