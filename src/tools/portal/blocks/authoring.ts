/** Checks one block against the authoring rules, at their configured levels. */
import { Failure } from "../../../base/failure.ts";
import { type JsonObject, listAt, objectAt, stringsAt, valueAt } from "../../../base/json.ts";
import { lineNumberAt } from "../../../base/text.ts";
import { byteSize } from "../../../base/wording.ts";
import { ruleLevels } from "../../../config/sections/portal.ts";
import type { Settings } from "../../../config/settings.ts";
import { expandHome } from "../../../platform/paths.ts";
import type { Portal } from "../connection/portal.ts";
import { readSettingsFile } from "../connection/project.ts";
import { variable } from "../connection/setup.ts";
import { type Finding, type Level, type Rule, RULES } from "./rules.ts";

const MAX_CODE_CHARACTERS = 2_000_000;

export type Levels = Readonly<Record<string, Level>>;

export function effectiveLevels({ host, config }: Settings): Levels {
  const file = variable(host, "PORTAL_BLOCK_RULES_FILE");
  const fromFile = file === undefined ? {} : readSettingsFile(expandHome(file, host), ruleLevels);
  if (fromFile === undefined) {
    throw new Failure("config", `PORTAL_BLOCK_RULES_FILE names ${file}, which does not exist.`);
  }
  const chosen = { ...config.portal.block_rules, ...fromFile };
  const unknown = Object.keys(chosen).find((rule) => !Object.hasOwn(RULES, rule));
  if (unknown !== undefined) {
    throw new Failure("config", `${unknown} is not a block rule (valid: ${Object.keys(RULES).join(", ")}).`);
  }
  return { ...Object.fromEntries(Object.entries(RULES).map(([rule, [level]]) => [rule, level])), ...chosen };
}

/** The portal keeps code as lists of strings. A lone string is a list of one. */
export function withCodeAsLists(fields: JsonObject): JsonObject {
  const html = valueAt(fields, "json_data", "html");
  return {
    ...fields,
    ...typeof fields.css === "string" && { css: [fields.css] },
    ...typeof html === "string" && { json_data: { ...objectAt(fields, "json_data"), html: [html] } },
  };
}

/** One finding for each rule that fires, at the first place where it does. */
export async function findingsOf(block: JsonObject, levels: Levels): Promise<Finding[]> {
  const lists = withCodeAsLists(block);
  const code = {
    html: stringsAt(lists, "json_data", "html").join("\n"),
    css: stringsAt(lists, "css").join("\n"),
  };
  if (code.html.length + code.css.length > MAX_CODE_CHARACTERS) {
    throw new Failure("limit", `A block's HTML and CSS may be ${byteSize(MAX_CODE_CHARACTERS)} together.`);
  }
  const bound = listAt(block, "ui_queries").some((entry) =>
    valueAt(entry, "query_id") && valueAt(entry, "enabled")
  );
  const { inspect } = await import("./inspect.ts");
  const findings = new Map<Rule, Finding>();
  for (const { rule, field, offset, detail } of inspect(code, bound)) {
    const level = levels[rule] ?? "off";
    if (level === "off" || findings.has(rule)) continue;
    const line = offset === undefined ? undefined : lineNumberAt(code[field], offset);
    findings.set(rule, { rule, level, field, line, message: RULES[rule][1] + (detail ? ` ${detail}.` : "") });
  }
  return [...findings.values()];
}

function findingLine({ rule, field, line, message }: Finding): string {
  return `${rule}${line === undefined ? "" : ` (${field} line ${line})`}: ${message}`;
}

/** Refuses a write whose changed code breaks a rule. Returns warnings. */
export async function checkAuthoring(
  portal: Portal,
  { after, changed, restoring }: { after: JsonObject; changed: JsonObject; restoring: boolean },
): Promise<string[]> {
  if (after.type !== "html") {
    if (restoring || !("type" in changed)) return [];
    throw new Failure("input", 'Only blocks of type "html" can be made here.');
  }
  const findings = (await findingsOf(after, effectiveLevels(portal.call.server.settings)))
    .filter(({ field }) => (field === "css" ? "css" : "json_data") in changed);
  const errors = findings.filter(({ level }) => level === "error");
  if (errors.length === 0) return findings.map(findingLine);
  throw new Failure(
    "input",
    `The block breaks authoring rules, whose levels the person sets in portal.block_rules:\n${
      errors.map(findingLine).join("\n")
    }`,
  );
}
