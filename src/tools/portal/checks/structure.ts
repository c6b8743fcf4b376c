/** The shapes inside `json_data` that the portal relies on but does not check. */
import * as z from "zod";
import { Failure } from "../../../base/failure.ts";
import { isJsonObject, type JsonObject, objectAt, valueAt } from "../../../base/json.ts";
import type { KindName } from "../records/kinds.ts";

export const BREAKPOINTS = ["lg", "md", "sm"] as const;
export type Breakpoint = typeof BREAKPOINTS[number];

const PAGE_CELL_SIZES: Readonly<Record<Breakpoint, number>> = { lg: 2, md: 6, sm: 10 };

const anyObject = z.record(z.string(), z.unknown());
const perBreakpoint = <T extends z.ZodType>(each: T) => z.object({ lg: each, md: each, sm: each });
const grid = z.object({
  layouts: perBreakpoint(anyObject),
  blocks: z.array(z.string()).optional(),
  block_hidden: z.array(z.string()).optional(),
  block_layouts: perBreakpoint(z.record(z.string(), anyObject).optional()).optional(),
});

const SHAPES: Partial<Record<KindName, z.ZodType>> = {
  layout: z.object({ grid }),
  partial: grid,
  theme: z.object({
    customProperties: z.record(z.string(), z.union([z.string(), z.number()])).optional(),
    css: z.array(z.string()).optional(),
  }).nullish(),
  block: z.object({ html: z.array(z.string()).optional() }).nullish(),
};

/** Where a kind keeps its grid of blocks. */
function gridPath(kind: KindName): string[] | undefined {
  return kind === "layout" ? ["json_data", "grid"] : kind === "partial" ? ["json_data"] : undefined;
}

export function structureProblems(kind: KindName, fields: JsonObject): string[] {
  const issues = SHAPES[kind]?.safeParse(fields.json_data).error?.issues ?? [];
  return issues.map(({ path, message }) => `${["json_data", ...path].join(".")}: ${message}`);
}

/** Fills missing keys from `defaults`. A value of the wrong type is kept, so that validation refuses it. */
function completed(value: unknown, defaults: unknown): unknown {
  if (value === undefined || value === null) return defaults;
  if (!isJsonObject(value) || !isJsonObject(defaults)) return value;
  const filled = Object.entries(defaults).map(([key, inner]) => [key, completed(value[key], inner)]);
  return { ...value, ...Object.fromEntries(filled) };
}

function emptyGrid(kind: KindName, given: JsonObject): JsonObject {
  const each = (make: (breakpoint: Breakpoint) => unknown) =>
    Object.fromEntries(BREAKPOINTS.map((breakpoint) => [breakpoint, make(breakpoint)]));
  const look = (breakpoint: Breakpoint) =>
    kind === "layout"
      ? { align: "center", cellSize: PAGE_CELL_SIZES[breakpoint] }
      : { align: "left", cellSize: 5 };
  return {
    layouts: each((at) =>
      valueAt(given, "layouts", at) ?? { width: 100, height: 100, sizingUnit: "%", ...look(at) }
    ),
    blocks: [],
    block_hidden: [],
    block_layouts: each(() => ({})),
  };
}

/** Fills in the parts of a grid that are missing. Taking a breakpoint away is refused instead. */
export function withGrid(kind: KindName, fields: JsonObject, before: JsonObject | undefined): JsonObject {
  const path = gridPath(kind);
  if (path === undefined) return fields;
  const has = (record: unknown, at: Breakpoint) => isJsonObject(valueAt(record, ...path, "layouts", at));
  const lost = BREAKPOINTS.filter((at) => has(before, at) && !has(fields, at));
  if (lost.length > 0) {
    throw new Failure(
      "refused",
      `This removes ${path.join(".")}.layouts.${
        lost.join(", ")
      }. A grid needs all three breakpoints: one layout ` +
        "without them makes every page of the portal disappear.",
    );
  }
  if (before !== undefined && BREAKPOINTS.every((at) => has(fields, at))) return fields;
  const empty = emptyGrid(kind, objectAt(fields, ...path));
  return {
    ...fields,
    json_data: completed(fields.json_data, kind === "layout" ? { grid: { id: "content", ...empty } } : empty),
  };
}
