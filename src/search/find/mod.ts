export { entries } from "./entries.ts";
export { usage } from "./usage.ts";
