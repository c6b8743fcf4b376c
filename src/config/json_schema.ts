import * as z from "zod";
import { configSchema } from "./schema.ts";

/** The text of config.schema.json, in the draft that editors support best. */
export function configJsonSchema(): string {
  const schema = z.toJSONSchema(configSchema, { io: "input", target: "draft-7" });
  return `${
    JSON.stringify(
      { title: "personal-mcp config", allowComments: true, allowTrailingCommas: true, ...schema },
      null,
      2,
    )
  }\n`;
}
