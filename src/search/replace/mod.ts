export { inFiles } from "./in_files.ts";
