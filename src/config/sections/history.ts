import * as z from "zod";

export const history = z.object({});
