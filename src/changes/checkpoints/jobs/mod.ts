export { drop, finish, holdRepository, load, readIndex, scan, toWatch, watching } from "./scans.ts";
export { ready, removeConverted, survey, trackedIds } from "./survey.ts";
export { objectBytes, trim } from "./trim.ts";
