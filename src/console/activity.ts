import * as z from "zod";
import { counted, grouped } from "../base/wording.ts";
import type { Verdict } from "../store/audit.ts";
import type { ConsoleContext, Endpoints } from "./context.ts";

function chainMessage(verdict: Verdict): string {
  if (!verdict.intact) return `The record has been tampered with. ${verdict.message}`;
  const trimmed = verdict.trimmed > 0 ? ` ${grouped(verdict.trimmed)} older ones were trimmed.` : "";
  return `The record is intact: its hash chain holds over ${counted(verdict.rows, "call")}.${trimmed}`;
}

export function activityEndpoints({ runtime }: ConsoleContext): Endpoints<"calls" | "overview"> {
  const text = z.string().optional();
  return {
    calls: {
      input: z.object({
        tool: text,
        outcome: text,
        text,
        since: z.number().optional(),
        until: z.number().optional(),
        before: z.int().optional(),
        limit: z.int().min(1).max(1000),
      }),
      answer: ({ limit, ...filter }) => runtime.audit.list(filter, limit),
    },
    overview: {
      input: z.object({}),
      answer() {
        const verdict = runtime.audit.verify();
        return {
          chain: { intact: verdict.intact, message: chainMessage(verdict) },
          tools: runtime.audit.usage(),
        };
      },
    },
  };
}
