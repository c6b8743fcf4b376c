import assert from "node:assert/strict";
import { ZipParts } from "../../src/documents/zip_parts.ts";
import { RegularFile } from "../../src/files/read/regular_file.ts";
import { Workspace } from "../support/workspace.ts";
import { zip } from "./builders.ts";

const context = { checkpoint() {} };

Deno.test("parts that are left half read hold up no other, and end with their file", async (t) => {
  await using ws = new Workspace({ files: { "a.zip": await zip({ part: "text ".repeat(200_000) }) } });
  using file = new RegularFile(ws.path("a.zip"));
  const parts = await ZipParts.open(file, context);
  const streams = Array.from({ length: navigator.hardwareConcurrency + 1 }, () => parts.chunks("part"));

  await t.step("zip.js never starts a timer to wait for a free turn", async () => {
    const { setTimeout } = globalThis;
    let timers = 0;
    globalThis.setTimeout = (...args) => (timers++, setTimeout(...args));
    try {
      for (const stream of streams) assert.match((await stream.next()).value, /^text /);
    } finally {
      globalThis.setTimeout = setTimeout;
    }
    assert.equal(timers, 0);
  });

  await t.step("nothing more is unpacked", async () => {
    parts[Symbol.dispose]();
    for (const stream of streams) assert.equal((await stream.next()).done, true);
  });
});

Deno.test("a small part with a wrong checksum is refused, as a large one is", async () => {
  const bytes = await zip({ part: "text ".repeat(100) });
  // The checksum, in the part's header, after its data and in the central directory.
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  const central = view.getUint32(bytes.length - 6, true);
  const checksum = view.getUint32(central + 16);
  for (let at = 0; at < bytes.length - 4; at++) if (view.getUint32(at) === checksum) bytes[at] ^= 1;
  await using ws = new Workspace({ files: { "a.zip": bytes } });
  using file = new RegularFile(ws.path("a.zip"));
  await assert.rejects((await ZipParts.open(file, context)).text("part"), /CRC|signature/i);
});
