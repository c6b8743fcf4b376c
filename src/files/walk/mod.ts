export { children, sizes } from "./sizes.ts";
export { tree } from "./tree.ts";
