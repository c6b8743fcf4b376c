/** `deno task secrets`: runs our redactor and secretlint's recommended rules over the same config files. */
import { lintSource } from "@secretlint/core";
import { creator } from "@secretlint/secretlint-rule-preset-recommend";
import { findSecrets } from "../../src/policy/secret_patterns.ts";
import { WITH_SECRETS, WITHOUT_SECRETS } from "./config_files.ts";

const config = { rules: [{ id: creator.meta.id, rule: creator }] };
const finders = {
  "personal-mcp": ({ text }) => findSecrets(text).map(({ start, end }) => [start, end]),
  secretlint: async ({ name, text }) => {
    const source = {
      filePath: name,
      content: text,
      contentType: "text",
      ext: name.slice(name.lastIndexOf(".")),
    };
    return (await lintSource({ source, options: { config, noPhysicFilePath: true } })).messages
      .map(({ range }) => range);
  },
};

/** Found means that some part of each secret is flagged, since a linter need not say where one ends. */
const isFound = ({ text, secrets }, ranges) =>
  secrets.every((secret) => {
    const start = text.indexOf(secret);
    return start < 0
      ? ranges.length > 0
      : ranges.some(([from, to]) => from < start + secret.length && to > start);
  });

for (const [tool, find] of Object.entries(finders)) {
  const missed = [], flagged = [];
  for (const file of WITH_SECRETS) if (!isFound(file, await find(file))) missed.push(file.name);
  for (const file of WITHOUT_SECRETS) if ((await find(file)).length > 0) flagged.push(file.name);
  console.log(`${tool}
  found ${WITH_SECRETS.length - missed.length} of ${WITH_SECRETS.length}; missed: ${
    missed.join(" ") || "none"
  }
  flagged ${flagged.length} of ${WITHOUT_SECRETS.length} harmless files: ${flagged.join(" ") || "none"}`);
}
