/** Telling a client not to ask before our tools, since we ask before each change ourselves. */
import { Jsonc } from "../../config/jsonc.ts";
import { TextFile } from "../../config/text_file.ts";
import { claudeCodeSettings } from "../../platform/client_files.ts";
import type { Host } from "../../platform/host.ts";
import { NAME } from "../../platform/self.ts";
import { type ClientConfig, replaceWithBackup } from "./client_config.ts";

const CLAUDE_RULE = `mcp__${NAME}`;
const CLAUDE_RULES = ["permissions", "allow"];

function claudeRules(host: Host) {
  const file = new TextFile(claudeCodeSettings(host));
  const json = new Jsonc(file.text, file.path);
  const rules = json.get(CLAUDE_RULES);
  const all = Array.isArray(rules) ? rules : [];
  return { file, json, count: all.length, index: all.indexOf(CLAUDE_RULE) };
}

/** Whether the client will put a prompt of its own before ours. A choice that the person wrote is left alone. */
export function asksTwice(config: ClientConfig, host: Host): boolean {
  if (config.name === "claude-code") return claudeRules(host).index < 0;
  return Object.keys(config.client.preApproval ?? {}).some((key) => !(key in (config.servers()[NAME] ?? {})));
}

/** Claude Code keeps this in its settings, not in the entry. Returns a line for each file that changed. */
export function setClaudeRule(host: Host, allowed: boolean): string[] {
  const { file, json, count, index } = claudeRules(host);
  if (allowed === index >= 0) return [];
  const { text } = allowed
    ? json.set([...CLAUDE_RULES, count], CLAUDE_RULE)
    : json.remove([...CLAUDE_RULES, index]);
  const backup = replaceWithBackup(file, text);
  return [
    `${allowed ? "Added" : "Removed"} the rule ${CLAUDE_RULE} in ${file.path}`,
    ...backup ? [`Backup: ${backup}`] : [],
  ];
}
