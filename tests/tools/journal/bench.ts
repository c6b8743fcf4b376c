/** Times journal_search through a client, on 100,000 generated entries: `deno run -A --no-check FILE`. */
import { Workspace } from "../../support/workspace.ts";

const LICENCE = new URL("../../../LICENSE", import.meta.url);
const words = [...new Set(Deno.readTextFileSync(LICENCE).toLowerCase().match(/[a-z]+/g))];
let seed = 1;
const word = () => words[(seed = seed * 48271 % 2147483647) % words.length];
const entry = (id: number) => ({
  id,
  timestamp: "2025-01-01T00:00:00",
  content: `Entry ${Array.from({ length: 20 }, word).join(" ")}${id === 5 ? " portátil" : ""}`,
});
const journal = Array.from({ length: 100_000 }, (_, id) => JSON.stringify(entry(id))).join("\n");

await using ws = new Workspace({ files: { "../.personal-mcp/data/journal/journal.jsonl": journal } });
const agent = await ws.connect();
async function milliseconds(query: string) {
  const started = performance.now();
  await agent.ok("journal_search", { query });
  return performance.now() - started;
}
console.log(`import and first search: ${(await milliseconds("entry")).toFixed(0)} ms`);
for (const query of ["portatil", "entry", "software warranty copyright", "to", "qz"]) {
  const times = [];
  while (times.length < 21) times.push(await milliseconds(query));
  console.log(`${query}: ${times.sort((a, b) => a - b)[10].toFixed(1)} ms`);
}
