import { configJsonSchema } from "../../src/config/json_schema.ts";
import { defaultOf, page, propertiesOf, type Schema, table, typeOf } from "./markdown.ts";

const isSection = ([, schema]: [string, Schema]): boolean => propertiesOf(schema).length > 0;

function sections(path: string, schema: Schema): string[] {
  const rows = propertiesOf(schema).filter((entry) => !isSection(entry))
    .map(([key, field]) => [`\`${key}\``, typeOf(field), defaultOf(field), field.description ?? ""]);
  return [
    `## ${path || "Top level"}\n\n${table(["Key", "Type", "Default", "Meaning"], rows)}`,
    ...propertiesOf(schema).filter(isSection).flatMap(([key, inner]) =>
      sections(path ? `${path}.${key}` : key, inner)
    ),
  ];
}

export function configReference(): string {
  return page(
    "# Config keys",
    "[Configuration](configuration.md) says where the file is and how it is read. A list that you give replaces the default list.",
    ...sections("", JSON.parse(configJsonSchema())),
  );
}
