import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { posix } from "node:path";

const SOURCE = new URL("../src/", import.meta.url);

/** A folder may import from its own layer and those after it. */
const LAYERS = [["cli"], ["mcp", "console"], ["tools"], ["gate"], [
  "approval",
  "sandbox",
  "store",
  "config",
  "policy",
], ["platform"]];

const layerOf = (file) => LAYERS.findIndex((folders) => folders.includes(file.split("/")[0]));
const textOf = (file) => Deno.readTextFileSync(new URL(file, SOURCE));
const files = readdirSync(SOURCE, { recursive: true }).map((file) => file.replaceAll("\\", "/")).filter((
  file,
) => /\.tsx?$/.test(file));

function importsOf(file, pattern) {
  return [...textOf(file).matchAll(pattern)].map((match) => posix.join(posix.dirname(file), match[1])).filter(
    (path) => files.includes(path),
  );
}

Deno.test("imports point one way", () => {
  assert.deepEqual(files.filter((file) => layerOf(file) < 0 || /(^|\/)utils?\b/.test(file)), []);
  const upward = files.flatMap((file) =>
    importsOf(file, /(?:from |import\()"(\.[^"]+)"/g).filter((other) => layerOf(other) < layerOf(file)).map((
      other,
    ) => `${file} -> ${other}`)
  );
  assert.deepEqual(upward, []);
});

Deno.test("no module needs itself in order to load", () => {
  const done = new Set();
  const visit = (file, trail) => {
    assert.ok(!trail.includes(file), [...trail, file].join(" -> "));
    if (done.has(file)) return;
    for (const other of importsOf(file, /^(?:import|export) (?!type )[^;]*?from "(\.[^"]+)"/gm)) {
      visit(other, [...trail, file]);
    }
    done.add(file);
  };
  for (const file of files) visit(file, []);
});

Deno.test("there are no mutable globals, and only the gate vouches for a path", () => {
  assert.deepEqual(files.filter((file) => /^(export )?(let|var) /m.test(textOf(file))), []);
  assert.deepEqual(
    files.filter((file) => file.startsWith("tools/") && /\bas CheckedPath\b/.test(textOf(file))),
    [],
  );
});

Deno.test("the policy does no I/O", () => {
  const doesIo = (file) => /\bDeno\.|"node:(fs|net|child_process|sqlite)/.test(textOf(file));
  assert.deepEqual(files.filter((file) => file.startsWith("policy/") && doesIo(file)), []);
});
