export { patternMatches } from "./pattern_matches.ts";
export { sizes, sizesIfSmall } from "./sizes.ts";
export { tree } from "./tree.ts";
