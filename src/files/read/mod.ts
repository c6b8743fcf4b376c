export { info, missingRoots, types } from "./info.ts";
export { keysIn } from "./keys.ts";
export { media } from "./media.ts";
export { lines, text, wholeText } from "./text.ts";
