import { LOCAL } from "../base/principal.ts";
import type { Subject } from "./protocol.ts";

const NAMED_PATHS = 4;

export const nameOf = (principal: string): string =>
  principal === LOCAL ? "a local client" : `a client over HTTP (${principal})`;

export function subjectOf(title: string, paths: readonly string[]): Subject {
  return { title, paths: paths.slice(0, NAMED_PATHS), pathCount: paths.length };
}
