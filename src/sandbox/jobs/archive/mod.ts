export { compress, surveySources } from "./compress.ts";
export { inflate, listMembers } from "./extract.ts";
