import * as z from "zod";

export const http = z.object({});
