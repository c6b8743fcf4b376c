import * as z from "zod";
import { Failure } from "../base/failure.ts";
import { Timeline } from "../changes/timeline.ts";
import { Gate } from "../gate/gate.ts";
import { CONSOLE, type ConsoleContext, type Endpoints } from "./context.ts";

const MAX_CHANGES = 5000;

export function historyEndpoints(context: ConsoleContext): Endpoints<"changes" | "change" | "undo"> {
  const timeline = new Timeline(context.runtime, undefined);
  const byId = z.object({ id: z.string() });
  return {
    changes: {
      input: z.object({ limit: z.int().min(1) }),
      answer: ({ limit }) =>
        timeline.list({ limit: Math.min(limit, MAX_CHANGES) })
          .map(({ id, at, title, tool, state }) => ({ id, at, title, tool, state })),
    },
    change: {
      input: byId,
      answer({ id }) {
        const { actions, diffs, interrupted } = timeline.show(id);
        const warnings = interrupted ? ["It stopped before its end. This is what it did until then."] : [];
        return { warnings, details: actions, diffs };
      },
    },
    undo: {
      input: byId.extend({
        answer: z.object({ token: z.string(), decision: z.enum(["once", "deny"]) }).optional(),
      }),
      async answer({ id, answer }) {
        context.currentSettings();
        const caller = {
          principal: CONSOLE,
          channel: "console",
          canAsk: true,
          uncapped: true,
          answer,
        } as const;
        const { ask, isError, text } = await context.runtime.service(Gate).call(
          "history_undo",
          { id },
          caller,
        );
        if (answer?.decision === "deny") return { undone: false };
        if (ask) return { token: ask.token, preview: ask.request.preview };
        if (isError) throw new Failure("conflict", text.replace(/^Error: /, ""));
        return { undone: true };
      },
    },
  };
}
