import * as z from "zod";
import type { Tool } from "./tool.ts";

export interface Listing {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: { type: "object"; [keyword: string]: unknown };
  readonly annotations: { readOnlyHint: boolean; destructiveHint?: boolean; openWorldHint: boolean };
}

/** Drops keywords that cost tokens in every conversation and tell a model nothing. */
function trim({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER || jsonSchema.minimum === 0) delete jsonSchema.minimum;
  if (jsonSchema.minLength === 1) delete jsonSchema.minLength;
  if (jsonSchema.minItems === 1) delete jsonSchema.minItems;
  if (jsonSchema.default === false) delete jsonSchema.default;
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
    annotations: {
      readOnlyHint,
      ...!readOnlyHint && { destructiveHint: tool.impact === "change" },
      openWorldHint: tool.openWorld ?? false,
    },
  };
}
