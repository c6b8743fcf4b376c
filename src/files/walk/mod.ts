export { patternMatches } from "./pattern_matches.ts";
export { children, sizes } from "./sizes.ts";
export { tree } from "./tree.ts";
