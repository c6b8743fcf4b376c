export { changed, learn } from "./learning.ts";
export { scan } from "./scan.ts";
