import assert from "node:assert/strict";
import * as fc from "fast-check";
import { nothingSkipped } from "../../src/files/walk/skipped.ts";
import { inWalkOrder, WalkResults } from "../../src/search/walk_results.ts";
import { Workspace } from "../support/workspace.ts";

Deno.test("however a walk is cut and whichever slice ends first, the same first results are kept", async () => {
  const path = fc.array(fc.constantFrom("a", "a-", "a.b", "b"), { maxLength: 3 }).map((names) =>
    [...names, "f"].join("/")
  );
  await fc.assert(
    fc.property(
      fc.uniqueArray(path, { maxLength: 30 }),
      fc.integer({ min: 1, max: 8 }),
      fc.array(fc.nat(), { minLength: 1 }),
      (paths, limit, turns) => {
        const ordered = paths.toSorted((a, b) => a.replaceAll("/", "\0") < b.replaceAll("/", "\0") ? -1 : 1);
        const slice = (starts) => ({
          skipped: nothingSkipped(),
          found: starts.map((start) => ({ relative: `${start}f` })).filter(({ relative }) =>
            paths.includes(relative)
          ),
          rest: [
            ...new Set(
              starts.flatMap((start) =>
                ordered.filter((one) => one.startsWith(start)).flatMap((one) =>
                  one.slice(start.length).match(/^[^/]+\//)?.map((name) => start + name) ?? []
                )
              ),
            ),
          ],
        });
        const results = new WalkResults(limit);
        const running = [slice([""])];
        for (let turn = 0; running.length > 0; turn++) {
          results.add(running.splice(turns[turn % turns.length] % running.length, 1)[0]);
          for (let starts; running.length < 3 && (starts = results.next());) {
            running.push(slice(starts));
          }
        }
        assert.deepEqual(results.sorted().map(({ relative }) => relative), ordered.slice(0, limit + 1));
        assert.deepEqual(paths.toSorted(inWalkOrder), ordered);
      },
    ),
    { seed: 6, numRuns: 1000 },
  );
});

Deno.test("more calls at once than there are workers all get their own answer", async () => {
  const names = Array.from({ length: 40 }, (_, i) => `f${i}`);
  await using ws = new Workspace({
    files: { ...Object.fromEntries(names.map((name) => [name, `<${name}>`])), slow: `${"a".repeat(60)}!` },
  });
  const agent = await ws.connect();
  const search = (pattern) => agent.call("fs_search", { path: ws.root, pattern });
  const [runaway, ...answers] = await Promise.all(
    ["(a+)+$", ...names.map((name) => `<${name}>`)].map(search),
  );
  assert.match(runaway.text, /took too long/);
  assert.deepEqual(answers.map(({ text }) => text), names.map((name) => `${name}:1: <${name}>`));
});
