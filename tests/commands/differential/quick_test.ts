import { compareWithBash } from "./compare.ts";

if (Deno.build.os === "linux") compareWithBash("quick");
