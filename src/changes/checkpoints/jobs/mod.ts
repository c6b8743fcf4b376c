export { drop, finish, load, scan, toWatch, watching } from "./scans.ts";
export { trim } from "./trim.ts";
