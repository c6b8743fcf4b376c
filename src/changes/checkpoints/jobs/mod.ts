export { drop, finish, load, scan, toWatch, watching } from "./scans.ts";
export { objectBytes, trim } from "./trim.ts";
