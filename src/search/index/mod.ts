export { record, survey } from "./build.ts";
