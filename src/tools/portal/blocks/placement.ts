/** Puts blocks on a page's grid. Pure. */
import { Failure } from "../../../base/failure.ts";
import { filterKeys, type JsonObject, numberOf, objectAt, stringsAt, valueAt } from "../../../base/json.ts";
import { type Breakpoint, BREAKPOINTS } from "../checks/structure.ts";

export interface Box {
  readonly left?: number;
  readonly top?: number;
  readonly width?: number;
  readonly height?: number;
  readonly zIndex?: number;
}

export interface Placement {
  readonly block_id: string;
  /** Values for all breakpoints, and overrides for single ones. */
  readonly position?: Box & Partial<Record<Breakpoint, Box>>;
  readonly height?: number;
  readonly hidden?: boolean;
}

export interface Arrangement {
  readonly blocks: readonly Placement[];
  readonly remove: readonly string[];
  /** The page keeps only `blocks`. */
  readonly replace: boolean;
}

/** On `md` a cell is 6 wide, so the full width is 17 cells. */
const FULL_WIDTH: Readonly<Record<Breakpoint, number>> = { lg: 100, md: 102, sm: 100 };
const DEFAULT_HEIGHT = 50;

/** In percent of the grid's height. A box in other units cannot be compared. */
function bottomOf(box: unknown): number {
  if ((valueAt(box, "sizingUnit") ?? "%") !== "%") return 0;
  const size = (name: string) => numberOf(valueAt(box, name)) ?? 0;
  return size("top") + size("height");
}

export function arranged(grid: JsonObject, { blocks, remove, replace }: Arrangement): JsonObject {
  const named = blocks.map(({ block_id }) => block_id);
  const twice = [...named, ...new Set(remove)].find((id, i, all) => all.indexOf(id) !== i);
  if (twice !== undefined) throw new Failure("input", `Block ${twice} is named twice.`);
  const present = stringsAt(grid, "blocks");
  const absent = remove.find((id) => !present.includes(id));
  if (absent !== undefined) {
    throw new Failure("input", `Block ${absent} is not on this page, so it cannot be removed.`);
  }

  const ids = replace ? named : [...new Set([...present, ...named])].filter((id) => !remove.includes(id));
  const gone = new Set(present.filter((id) => !ids.includes(id)));
  const hidden = new Set(stringsAt(grid, "block_hidden").filter((id) => !gone.has(id)));
  for (const placement of blocks) {
    if (placement.hidden) hidden.add(placement.block_id);
    if (placement.hidden === false) hidden.delete(placement.block_id);
  }

  const boxesAt = (breakpoint: Breakpoint) => {
    const boxes = new Map(
      Object.entries(objectAt(grid, "block_layouts", breakpoint)).filter(([id]) => !gone.has(id)),
    );
    /** Cached while boxes are only added. Moving a box invalidates it, since that box may have been the lowest. */
    let lowest: number | undefined;
    for (const { block_id, position = {}, height } of blocks) {
      const old = boxes.get(block_id) ?? undefined;
      lowest = old === undefined
        ? lowest ?? Math.max(0, ...ids.map((id) => bottomOf(boxes.get(id))))
        : undefined;
      const below = {
        left: 0,
        top: lowest,
        width: FULL_WIDTH[breakpoint],
        height: DEFAULT_HEIGHT,
        sizingUnit: "%",
        zIndex: 0,
      };
      const asked = { height, ...position, ...position[breakpoint] };
      const sizes = filterKeys(asked, (_, value) => typeof value === "number");
      const box = { ...(old ?? below), ...sizes };
      boxes.set(block_id, box);
      if (lowest !== undefined) lowest = Math.max(lowest, bottomOf(box));
    }
    return [breakpoint, Object.fromEntries(boxes)];
  };
  return {
    ...grid,
    blocks: ids,
    block_hidden: [...hidden],
    block_layouts: { ...objectAt(grid, "block_layouts"), ...Object.fromEntries(BREAKPOINTS.map(boxesAt)) },
  };
}

/** The portal silently clips blocks that extend past the end of the grid. */
export function clippingWarnings(grid: JsonObject): string[] {
  const hidden = stringsAt(grid, "block_hidden");
  return stringsAt(grid, "blocks").filter((id) => !hidden.includes(id)).flatMap((id) => {
    const at = BREAKPOINTS.filter((breakpoint) =>
      bottomOf(valueAt(grid, "block_layouts", breakpoint, id)) > 100.001
    );
    return at.length
      ? [`Block ${id} reaches past 100% of the grid's height (${at.join(", ")}) and is cut off there.`]
      : [];
  });
}
