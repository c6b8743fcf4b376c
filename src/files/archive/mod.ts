export { compress, measureSources } from "./compress.ts";
export { inflate, listMembers } from "./extract.ts";
