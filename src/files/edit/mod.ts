export { compare } from "./compare.ts";
export { edit, write } from "./new_content.ts";
