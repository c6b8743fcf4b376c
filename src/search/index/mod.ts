export { build, changed, mapped } from "./build.ts";
