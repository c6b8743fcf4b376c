/** What a theme is made from. */
import * as z from "zod";

export const choices = {
  mode: z.enum(["light", "dark"]).default("light"),
  density: z.enum(["compact", "spacious"]).default("spacious"),
  radius: z.enum(["sharp", "subtle", "rounded", "pill"]).default("subtle"),
  font: z.enum(["system", "geometric", "humanist", "rounded", "serif", "mono"]).default("system"),
  header: z.enum(["plain", "tinted"]).default("plain"),
  sidebar: z.enum(["plain", "tinted"]).default("tinted"),
};

export type Choices = z.output<z.ZodObject<typeof choices>> & {
  readonly primary?: string;
  readonly accent?: string;
};
