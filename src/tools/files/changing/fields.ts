import * as z from "zod";

export const expectedSha256 = z.string().refine(
  (hash) => /^[0-9a-f]{64}$/i.test(hash),
  "must be the 64 hex digits that fs_info gives",
).optional();

export const replacement = {
  old_str: z.string().min(1),
  new_str: z.string(),
  replace_all: z.boolean().optional(),
};
