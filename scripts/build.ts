/** Bundles the program into dist/, which then needs nothing beside it but Deno. */
import { bundle } from "./ship/bundle.ts";
import { DIST } from "./ship/project.ts";

await bundle(Deno.args[0] ?? DIST);
