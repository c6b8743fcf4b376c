import { Uint8ArrayReader, ZipReader } from "@zip.js/zip.js";

/** The members of a zip file, as text. */
export async function membersOf(path: string) {
  const entries = await new ZipReader(new Uint8ArrayReader(Deno.readFileSync(path)), {
    useWebWorkers: false,
    checkSignature: true,
  }).getEntries();
  const members = {};
  for (const entry of entries.filter(({ directory }) => !directory)) {
    const bytes = new Uint8Array(await entry.arrayBuffer());
    members[entry.filename] = /\.(xml|rels)$/.test(entry.filename)
      ? new TextDecoder().decode(bytes)
      : bytes.toBase64();
  }
  return members;
}

/** The names of the members that `work` adds, changes or removes. */
export async function changedBy(path: string, work: () => unknown) {
  const before = await membersOf(path);
  await work();
  const after = await membersOf(path);
  return Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]).sort();
}

/** Two by one pixels, with transparency. */
export const PNG = Uint8Array.fromBase64(
  "iVBORw0KGgoAAAANSUhEUgAAAAIAAAABCAYAAAD0In+KAAAAEUlEQVQI12M8wcBQz8DAwAAACM0BSQnitfcAAAAASUVORK5CYII=",
);

export const REPORT = `# Report

Sales rose by **12%** in *Zürich* &amp; [Wien](https://example.com/?a=1&b=2). Ελλάδα, Россия → <done>.

| Region | Units |
| --- | ---: |
| North | 12 |
| South | 7 |

![A chart](<pictures/a chart.png>)

3. Three
   - Nested
4. Four
`;
