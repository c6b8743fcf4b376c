import * as z from "zod";
import { Overflow } from "../gate/overflow.ts";
import { defineTool } from "../gate/tool.ts";

/** In no group, because any tool's output may be cut. */
export const outputMore = defineTool({
  name: "output_more",
  description: "Continue a result that was cut off.",
  manual: "Each id works once. The rest of the latest results is kept in memory, up to 32 of them or 32 MB.",
  impact: "read",
  core: true,
  input: { id: z.string() },
  run: (_, { id }, call) =>
    call.server.service(Overflow).nextPage(id, call.maxOutputBytes, call.caller.principal),
});
