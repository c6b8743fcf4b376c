/** Building blocks for the config's sections. Each description is published in the docs and the JSON Schema. */
import * as z from "zod";

export const MIB = 1024 * 1024;

export function list(
  defaults: readonly string[],
  description: string,
): z.ZodDefault<z.ZodArray<z.ZodString>> {
  return z.array(z.string().trim().min(1)).default([...defaults]).describe(description);
}

export function count(value: number, description: string, minimum = 1): z.ZodDefault<z.ZodInt> {
  return z.int().min(minimum).default(value).describe(description);
}

export function flag(value: boolean, description: string): z.ZodDefault<z.ZodBoolean> {
  return z.boolean().default(value).describe(description);
}
