/** Each host with no terminal, judged by what its model was really sent. */
import assert from "node:assert/strict";
import { run } from "../support/programs.ts";
import { HostRun, HOSTS } from "./hosts.ts";

const numbered = (count, width) =>
  Array.from({ length: count }, (_, i) => `row${i + 1};`.padEnd(width, " some words")).join("\n");

/** Stands in for the person at the dialog. It answers only if the host let the display's variables through. */
const ZENITY = `#!/bin/sh
[ -n "$DISPLAY" ] && [ -n "$XAUTHORITY" ] || exit 1
if grep -q unwanted; then echo Deny; else echo Allow once; fi
`;

/** The rows must follow each other from 1, and the page must end by saying how to go on. */
function assertWholePage({ text }) {
  const rows = [...text.matchAll(/row(\d+);/g)].map(([, number]) => Number(number));
  assert.ok(rows.length > 300, text.slice(0, 500));
  assert.deepEqual(rows, rows.map((_, i) => i + 1));
  assert.doesNotMatch(text, /truncated|omitted|persisted-output/i);
  assert.match(text.slice(-400), /offset|output_more/);
}

for (const name of Object.keys(HOSTS)) {
  Deno.test(`${name} without a terminal`, async (t) => {
    await using host = new HostRun(name, {
      files: {
        "a.txt": "port = 80\n",
        "long.txt": numbered(3000, 80),
        "short.txt": numbered(9000, 0),
        "../tools/zenity": ZENITY,
      },
      config: { approval: { channels: ["client", "dialog", "terminal"] } },
    });
    const { ws } = host;
    Deno.chmodSync(ws.path("../tools/zenity"), 0o755);
    Object.assign(host.env, {
      DISPLAY: "none",
      XAUTHORITY: ws.path("../xauth"),
      PATH: `${ws.path("../tools")}:${host.env.PATH}`,
    });
    run("convert", ["-size", "2200x1100", "xc:", "+noise", "Random", "-depth", "8", ws.path("photo.bmp")]);

    await t.step("install", async () => {
      assert.match(await host.install("--pre-approve"), /added to/);
      assert.match(await host.run(["mcp", "list"]), /personal-mcp/);
    });

    const [read, edit, denied, command, image, long, short] = await host.headless([
      ["fs_read", { path: ws.path("a.txt") }],
      ["fs_edit", { path: ws.path("a.txt"), old_str: "80", new_str: "8080" }],
      ["fs_write", { path: ws.path("unwanted.txt"), content: "x" }],
      ["sh_exec", { command: "mkdir made && ls -d ma*", working_dir: ws.root }],
      ["fs_read_media", { path: ws.path("photo.bmp") }],
      ["fs_read", { path: ws.path("long.txt") }],
      ["fs_read", { path: ws.path("short.txt") }],
    ]);

    // The benchmark leaves annotations out of the bytes that reach the model.
    await t.step("the model is sent no annotations", () => {
      assert.doesNotMatch(JSON.stringify(host.model.requests), /readOnlyHint|openWorldHint/);
    });
    await t.step("read", () => assert.match(read.text, /port = 80/));
    await t.step("edit", () => {
      assert.match(edit.text, /a\.txt/);
      assert.equal(ws.read("a.txt"), "port = 8080\n", edit.text);
    });
    await t.step("deny", () => {
      assert.match(denied.text, /Denied by the person/);
      assert.ok(!ws.exists("unwanted.txt"));
    });
    await t.step("command", () => assert.match(command.text, /Exit code: 0[^]*made/));
    await t.step("image", () => {
      assert.equal(image.images.length, 1, image.text.slice(0, 500));
      const [{ mimeType, bytes }] = image.images;
      const [format, width, height] = run("identify", ["-format", "%m %w %h", ws.write("sent", bytes)]).split(
        " ",
      );
      assert.deepEqual([mimeType, Math.round(width / height)], [`image/${format.toLowerCase()}`, 2]);
    });
    await t.step("a large read, of long lines", () => assertWholePage(long));
    await t.step("a large read, of short lines", () => assertWholePage(short));
  });
}
