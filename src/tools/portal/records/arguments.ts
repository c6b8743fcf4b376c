/** Arguments that several tools share. */
import * as z from "zod";

export const recordId = z.string().trim().min(1);
export const jsonObject = z.record(z.string(), z.unknown());
export const toggle = z.boolean().optional();
export const expectedUpdatedAt = z.string().optional().describe(
  "From your read. Fails if the record changed since.",
);
