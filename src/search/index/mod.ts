export { build, changed } from "./build.ts";
