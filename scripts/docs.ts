/** Writes the generated files. With --check, fails if any of them is out of date. */
import { existsSync, readdirSync } from "node:fs";
import { configJsonSchema } from "../src/config/json_schema.ts";
import { marketplaceFiles } from "../src/tools/portal/team/plugin.ts";
import { configReference } from "./docs/config_reference.ts";
import { toolReference } from "./docs/tool_reference.ts";

const inProject = (path: string): URL => new URL(`../${path}`, import.meta.url);

const generated = new Map([
  ["config.schema.json", configJsonSchema()],
  ["docs/config-keys.md", configReference()],
  ...await toolReference(),
  ...marketplaceFiles(),
]);

const filesIn = (folder: string): string[] =>
  (existsSync(inProject(folder)) ? readdirSync(inProject(folder), { withFileTypes: true }) : [])
    .flatMap((entry) => entry.isDirectory() ? filesIn(`${folder}/${entry.name}`) : `${folder}/${entry.name}`);

const leftOver = ["docs/tools", "plugins"].flatMap(filesIn).filter((path) => !generated.has(path));
const stale = [...generated].filter(([path, text]) =>
  !existsSync(inProject(path)) || Deno.readTextFileSync(inProject(path)) !== text
);

if (!Deno.args.includes("--check")) {
  for (const [path, text] of stale) {
    Deno.mkdirSync(new URL(".", inProject(path)), { recursive: true });
    Deno.writeTextFileSync(inProject(path), text);
  }
  for (const path of leftOver) Deno.removeSync(inProject(path));
} else if (stale.length + leftOver.length > 0) {
  console.error(
    `Out of date: ${[...stale.map(([path]) => path), ...leftOver].join(", ")}. Run \`deno task docs\`.`,
  );
  Deno.exit(1);
}
