import type { CheckedPath } from "../../policy/paths.ts";
import type { PlainWalkOptions } from "../walk_slice.ts";
import type { IndexLevel } from "./reader.ts";

/** The entries that a call walks, and what it needs to know of them. */
export interface IndexScope {
  readonly root: CheckedPath;
  readonly options: PlainWalkOptions;
  readonly level: IndexLevel;
}

/** The same for two scopes of one root that have the same entries and level. */
export function variantOf({ level, options: { skip, gitIgnore, exclude = [] } }: IndexScope): string {
  return JSON.stringify([level, Boolean(skip), Boolean(gitIgnore), exclude.toSorted()]);
}

export const idOf = (scope: IndexScope): string => variantOf(scope) + scope.root;
