import * as z from "zod";
import type { Tool } from "./tool.ts";

export interface Listing {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: { type: "object"; [keyword: string]: unknown };
  readonly annotations: { readOnlyHint: boolean; destructiveHint?: boolean; openWorldHint: boolean };
}

/** Ordinary calls stay far below such a bound, and the error names it to those that do not. */
const DISTANT_BOUND = 1000;

/** Drops keywords that cost tokens in every conversation and tell a model nothing. */
function trim({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  for (const bound of ["minimum", "exclusiveMinimum", "minLength", "minItems"] as const) {
    if (Number(jsonSchema[bound]) <= 1) delete jsonSchema[bound];
  }
  for (const bound of ["maximum", "maxLength", "maxItems"] as const) {
    if (Number(jsonSchema[bound]) >= DISTANT_BOUND) delete jsonSchema[bound];
  }
  if (jsonSchema.default === false || jsonSchema.default === 0) delete jsonSchema.default;
  delete jsonSchema.propertyNames;
  // Strict clients take an empty schema for a mistake. `true` says that any value is meant.
  if (JSON.stringify(jsonSchema.additionalProperties) === "{}") jsonSchema.additionalProperties = true;
}

/** A tool as `tools/list` shows it. */
export function listing(tool: Tool): Listing {
  const { $schema: _, ...schema } = z.toJSONSchema(z.object(tool.input), { io: "input", override: trim });
  const readOnlyHint = tool.impact === "read";
  return {
    name: tool.name,
    description: tool.description,
    inputSchema: { ...schema, type: "object" },
    // Spelled out even where they equal the protocol's defaults: they cost no tokens, as the model never sees them.
    annotations: {
      readOnlyHint,
      ...!readOnlyHint && { destructiveHint: tool.impact === "change" },
      openWorldHint: tool.openWorld ?? false,
    },
  };
}
