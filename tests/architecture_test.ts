import assert from "node:assert/strict";
import { readSource } from "../scripts/architecture/main.ts";
import { violations } from "../scripts/architecture/rules.ts";

const source = readSource();

Deno.test("the source keeps the rules of its tree", () => {
  assert.deepEqual(violations(source), []);
});

Deno.test("a file that breaks a rule of the tree is rejected", () => {
  const tool = "tools/files/careless.ts";
  const cases = [
    [tool, "export const read = (path) => Deno.readTextFileSync(path);", /direct file call/],
    [tool, "const { readTextFileSync } = Deno;", /direct file call/],
    [tool, 'import { readFile } from "node:fs/promises";', /direct file call/],
    [tool, 'import { writeOwnFile } from "../../base/own_files.ts";', /direct file call/],
    [tool, 'import { runtimeOf } from "../../gate/runtime.ts";', /imports gate\/runtime/],
    [tool, 'import { changeJob } from "../../changes/executor.ts";', /imports changes\/executor/],
    [tool, 'import { text } from "../../files/read/text.ts";', /imports files\/read/],
    [tool, 'const jobs = await import("../../changes/jobs/mod.ts");', /imports changes\/jobs/],
    [tool, 'import { writePrivateFiles } from "../../changes/private_files.ts";', /imports changes/],
    [tool, "const path = given as CheckedPath;", /calls a path checked/],
    ["store/x.ts", 'import type { Ticket } from "../approval/tickets.ts";', /store\/imports.txt/],
    ["store/imports.txt", `${source.get("store/imports.txt")}approval/\n`, /Folders .* circle/],
    ["utils/x.ts", "", /has no imports.txt/],
    ["base/x.ts", 'import { x } from "./x.ts";', /needs itself/],
    ["base/x.ts", "export let count = 0;", /mutable global/],
    ["policy/x.ts", "Deno.statSync(path);", /does I\/O/],
  ];
  for (const [file, text, expected] of cases) {
    assert.match(violations(new Map([...source, [file, text]])).join("\n"), expected, text);
  }
});
