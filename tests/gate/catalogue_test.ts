/** What must hold for every tool, including those added later. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { TextReader, Uint8ArrayWriter, ZipWriter } from "@zip.js/zip.js";
import { GROUP_NAMES } from "../../src/config/settings.ts";
import { fixture } from "../documents/builders.ts";
import { treeOf } from "../support/tree.ts";
import { Workspace } from "../support/workspace.ts";

const PATH_NAME = /^(paths?|path_[ab]|source|destination|working_dir|workspace|\w+_(path|dir|file))$/;
/** Not paths on this machine. */
const OTHER_PATHS = ["ssh_transfer.remote_path"];
/** They need a live session or service first, so their own groups' tests show the same for them. */
const NEEDS_SETUP = /^(ssh_|sh_session_send)/;

const FILL = {
  command: "echo hi",
  script: "echo hi",
  pattern: "a",
  old_str: "private",
  action: "move",
  cell: "A1",
};

/** Arguments that fit a schema, with `pathFor(name)` wherever a path goes. */
function argumentsFor(schema, pathFor, name = "") {
  if (schema.type === "array") return [argumentsFor(schema.items, pathFor, name)];
  if (schema.type !== "object") {
    return PATH_NAME.test(name) ? pathFor(name) : FILL[name] ?? schema.enum?.[0] ?? "text";
  }
  const wanted = Object.entries(schema.properties).filter(([key]) =>
    schema.required?.includes(key) || PATH_NAME.test(key)
  );
  return Object.fromEntries(wanted.map(([key, value]) => [key, argumentsFor(value, pathFor, key)]));
}

function pathNames({ name, inputSchema }) {
  const names = [];
  argumentsFor(inputSchema, (key) => names.push(key));
  return names.filter((key) => !OTHER_PATHS.includes(`${name}.${key}`));
}

Deno.test("every tool with a path refuses what is denied or outside, and changes nothing unasked", async (t) => {
  const forbidden = [
    "../outside/a",
    "../project2/a",
    ".env",
    ".ssh/config",
    ".git/config",
    "../.personal-mcp/config.json",
  ];
  const files = Object.fromEntries(
    [...forbidden.slice(0, -1), "file", "folder/file"].map((name) => [name, "private"]),
  );
  await using ws = new Workspace({ files });
  ws.configure({ security: { paths_allow: [ws.root, ws.state] } });
  if (Deno.build.os !== "windows") {
    Deno.symlinkSync("../outside", ws.path("link"));
    forbidden.push("link/a");
  }
  const writer = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false });
  await writer.add("member", new TextReader("x"));
  ws.write("a.xlsx", fixture("budget.xlsx"));
  ws.write("a.zip", await writer.close());

  const state = () => [ws.root, ws.path("../outside"), ws.path("../project2")].map(treeOf);
  const before = state();
  const willing = await ws.connect({ approve: "once" });
  const unasked = await ws.connect();
  const tools = (await willing.tools()).filter((tool) =>
    pathNames(tool).length > 0 && !NEEDS_SETUP.test(tool.name)
  );
  assert.ok(tools.length >= 30);

  for (const tool of tools) {
    const fine = (key) => {
      if (tool.name === "fs_edit_cells") return ws.path("a.xlsx");
      if (/^(destination|output_)/.test(key) || tool.name === "fs_create_directory") return ws.path("fresh");
      const isFolder = key === "working_dir" || /directory|snapshot|request_allow/.test(tool.name);
      return ws.path(key === "zip_path" ? "a.zip" : isFolder ? "folder" : "file");
    };
    await t.step(tool.name, async () => {
      for (const name of pathNames(tool)) {
        // Commands may see what is denied only as bulk.
        for (const path of forbidden.filter((path) => name !== "working_dir" || !path.startsWith(".git"))) {
          const args = argumentsFor(tool.inputSchema, (key) => key === name ? ws.path(path) : fine(key));
          if (tool.name === "health_disk") args.paths = [args.paths].flat().join(";");
          const { text } = await willing.call(tool.name, args);
          assert.match(text, /Access denied/, `${name}=${path}`);
          assert.doesNotMatch(text, /private$/m);
        }
      }
      if (tool.name.startsWith("fs_") && !tool.annotations.readOnlyHint) {
        const args = argumentsFor(tool.inputSchema, fine);
        await unasked.ticket(tool.name, args);
        assert.match(await willing.ok(tool.name, { ...args, dry_run: true }), /^Dry run/);
      }
      assert.deepEqual([state(), willing.prompts], [before, []]);
    });
  }
});

Deno.test("the tool list suits every client", async (t) => {
  await using ws = new Workspace();
  const listed = async (...args) => await (await ws.connect({ sdk: "v1", args })).tools();
  const size = (tools) => Buffer.byteLength(JSON.stringify({ tools }));
  const names = (tools) => tools.map(({ name }) => name);

  await t.step("names are plain and schemas flat", async () => {
    const tools = await listed("--tools", GROUP_NAMES.join());
    for (const { name, description, inputSchema, annotations, outputSchema } of tools) {
      assert.match(name, /^[a-z0-9_]{1,30}$/);
      assert.doesNotMatch(JSON.stringify(inputSchema), /"(additionalProperties|items)":\{\}/, name);
      assert.ok(description.length > 10 && description.length <= 600, name);
      assert.deepEqual([inputSchema.type, outputSchema, typeof annotations.readOnlyHint], [
        "object",
        undefined,
        "boolean",
      ]);
      assert.doesNotMatch(
        JSON.stringify(inputSchema),
        /"(oneOf|anyOf|allOf|\$ref|\$schema|const|nullable|prefixItems)":/,
        name,
      );
    }
  });

  await t.step("the default and core lists stay small", async () => {
    // Every conversation pays for the list, so a tool that is added should make room for itself.
    const usual = await listed();
    assert.ok(size(usual) < 26_500, `${usual.length} tools, ${size(usual)} bytes`);
    const core = await listed("--tools", "core");
    assert.ok(core.length <= 21 && size(core) < 9500, `${core.length} tools, ${size(core)} bytes`);
    for (const name of ["fs_read", "fs_search", "fs_edit", "sh_exec", "history_undo"]) {
      assert.ok(names(core).includes(name));
    }
  });

  await t.step("a disabled group stays off even when it is named", async () => {
    const tools = names(await listed("--tools", "files,permissions", "--disable-tools", "permissions"));
    assert.equal(tools.filter((name) => name.startsWith("fs_")).length, 30);
    assert.deepEqual(tools.filter((name) => !name.startsWith("fs_")), ["output_more"]);
  });

  await t.step("read-only mode neither lists nor runs what changes things", async () => {
    const agent = await ws.connect({ args: ["--read-only"], approve: "once" });
    assert.ok((await agent.tools()).every(({ annotations }) => annotations.readOnlyHint));
    await agent.fails("fs_write", { path: ws.path("a"), content: "x" }, /read-only/);
  });
});
