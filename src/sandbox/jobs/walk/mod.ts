export { find } from "./find.ts";
export { children, sizes } from "./sizes.ts";
export { tree } from "./tree.ts";
export { usage } from "./usage.ts";
