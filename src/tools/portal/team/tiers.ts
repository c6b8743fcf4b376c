/** Which model does what. The server never picks a model: these reach only the Claude Code plugin. */

/** `routine` follows a recipe, `making` writes or fixes something, and `judging` decides whether it is right. */
export type Work = "routine" | "making" | "judging";

export interface Route {
  readonly model: "haiku" | "sonnet" | "opus";
  readonly effort: "low" | "medium" | "high" | "max";
}

export const TIERS: Readonly<Record<"fast" | "standard" | "max", Readonly<Record<Work, Route>>>> = {
  fast: {
    routine: { model: "haiku", effort: "low" },
    making: { model: "sonnet", effort: "low" },
    judging: { model: "sonnet", effort: "medium" },
  },
  standard: {
    routine: { model: "sonnet", effort: "low" },
    making: { model: "sonnet", effort: "medium" },
    judging: { model: "opus", effort: "high" },
  },
  max: {
    routine: { model: "sonnet", effort: "high" },
    making: { model: "opus", effort: "high" },
    judging: { model: "opus", effort: "max" },
  },
};

/** How often each gate may send a block back to the debugger. */
export const FIX_ROUNDS = 2;
