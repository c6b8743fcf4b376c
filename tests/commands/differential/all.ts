import { compareWithBash } from "./compare.ts";
import { GROUPS } from "./lines.ts";

for (const group of Object.keys(GROUPS)) compareWithBash(group);
