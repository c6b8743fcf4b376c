import * as z from "zod";

export const search = z.object({});
