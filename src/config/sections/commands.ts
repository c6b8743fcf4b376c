import * as z from "zod";

export const commands = z.object({});
