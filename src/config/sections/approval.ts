import * as z from "zod";
import { count } from "./fields.ts";

export const approval = z.object({
  channels: z.array(z.enum(["client", "dialog", "terminal"])).default(["client", "dialog", "terminal"])
    .describe("Where the person is asked, in order. `terminal` is `personal-mcp approve` and the console."),
  dialog_wait_seconds: z.number().min(0).max(45).default(45)
    .describe("How long a call waits for a click before it returns its ticket."),
  ticket_seconds: count(300, "How long a request can be answered, and an answer used."),
  session_minutes: count(60, "How long a session grant lasts, unless the server stops first."),
});
