import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { Reader, ZipReader } from "@zip.js/zip.js";
import * as fc from "fast-check";
import { deflated, stored, ZipWriter } from "../../src/files/archive/zip_writer.ts";
import { run, testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";

function piecesOf(fill: (writer: ZipWriter) => void) {
  const pieces = [];
  const writer = new ZipWriter((bytes) => pieces.push(bytes));
  fill(writer);
  writer.close();
  return pieces;
}

/** As zip.js reads them at its strictest. The pieces are not joined, so that gigabytes can share one. */
function entriesOf(pieces: Uint8Array[]) {
  const source = Object.assign(new Reader(undefined), {
    size: pieces.reduce((sum, { length }) => sum + length, 0),
    readUint8Array(start, length) {
      const parts = pieces.map((piece) => {
        const part = piece.subarray(Math.max(0, start), Math.max(0, start + length));
        start -= piece.length;
        return part;
      });
      return new Uint8Array(Buffer.concat(parts));
    },
  });
  return new ZipReader(source, { useWebWorkers: false, checkCrc32: true, strictness: "strict" }).getEntries();
}

const contentOf = async (entry) => Buffer.from(await entry.arrayBuffer());

Deno.test("zip.js reads back each member's name, content, time and mode", async () => {
  const member = fc.record({
    name: fc.constantFrom("a", "año/日本 😀.txt", "[Content_Types].xml"),
    chunks: fc.array(fc.uint8Array({ maxLength: 300 }), { maxLength: 3 }),
    seconds: fc.integer({ min: 0, max: 2 ** 31 - 1 }),
    mode: fc.constantFrom(0o100644, 0o100755, 0o100400),
    way: fc.constantFrom("stored", "deflated", "streamed", "streamed as Zip64"),
  });
  const property = fc.asyncProperty(fc.array(member, { maxLength: 5 }), async (members) => {
    const entries = await entriesOf(
      piecesOf((writer) =>
        members.forEach(({ name, chunks, seconds, mode, way }, i) => {
          const about = { name: i + name, modified: new Date(seconds * 1000), mode };
          if (way.startsWith("streamed")) writer.stream(about, way === "streamed" ? 900 : 2 ** 32, chunks);
          else writer.add(about, (way === "stored" ? stored : deflated)(Buffer.concat(chunks)));
        })
      ),
    );
    assert.equal(entries.length, members.length);
    for (const [i, { name, chunks, seconds, mode }] of members.entries()) {
      const { filename, lastModDate, unixMode } = entries[i];
      assert.deepEqual([filename, lastModDate.getTime(), unixMode], [i + name, seconds * 1000, mode]);
      assert.deepEqual(await contentOf(entries[i]), Buffer.concat(chunks));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

Deno.test("a time after 2038 is kept, and one that zip cannot hold does no harm", async () => {
  const dates = [new Date(2050, 11, 31, 23, 59, 58), new Date(1800, 5, 5), new Date(2200, 5, 5)];
  const entries = await entriesOf(
    piecesOf((writer) => dates.forEach((modified, i) => writer.add({ name: String(i), modified }))),
  );
  assert.deepEqual(entries.map(({ lastModDate }) => lastModDate), [
    dates[0],
    new Date(1980, 0, 1),
    new Date(2107, 5, 5),
  ]);
});

Deno.test("a member can lie beyond 4 GB", async () => {
  const filler = stored(new Uint8Array(2 ** 24));
  const entries = await entriesOf(piecesOf((writer) => {
    for (let i = 0; i < 2 ** 8; i++) writer.add({ name: String(i) }, filler);
    writer.add({ name: "last" }, deflated(Buffer.from("the end")));
  }));
  assert.ok(entries.at(-1).offset > 2 ** 32);
  assert.equal(String(await contentOf(entries.at(-1))), "the end");
});

testWith(["unzip"], "Info-ZIP reads more than 65,535 members, and streamed ones", async () => {
  const pieces = piecesOf((writer) => {
    for (let i = 0; i < 2 ** 16; i++) writer.add({ name: `${i}/` });
    writer.stream({ name: "usual" }, 4, [Buffer.from("ab"), Buffer.from("cd")]);
    writer.stream({ name: "large" }, 2 ** 32, [Buffer.from("ef")]);
  });
  await using ws = new Workspace({ files: { "a.zip": Buffer.concat(pieces) } });
  assert.equal(run("unzip", ["-p", ws.path("a.zip")]), "abcdef");
});
