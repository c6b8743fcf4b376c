export { info, missingRoots, types } from "./info.ts";
export { media } from "./media.ts";
export { envValues, secretsIn } from "./secrets.ts";
export { lines, text, wholeText } from "./text.ts";
