/** Finds the entries of the command lists that will not do what their list says. */
import { wordsOf } from "../base/text.ts";
import { Programs } from "../commands/programs.ts";
import { literal } from "../commands/verdicts/script.ts";
import { judge, type Level } from "../commands/verdicts/verdict.ts";
import { configSchema } from "../config/schema.ts";
import type { Settings } from "../config/settings.ts";
import type { Environment } from "../platform/programs.ts";
import { PathPolicy } from "../policy/paths.ts";
import type { Finding } from "./protocol.ts";

const LISTS = ["allow_prefix", "trusted_prefix", "readonly_prefix", "deny"] as const;
type List = typeof LISTS[number];

/** The verdicts with which an entry has done its job. */
const INTENDED: Readonly<Record<List, readonly Level[]>> = {
  allow_prefix: ["read-only", "trusted", "ask", "once"],
  trusted_prefix: ["read-only", "trusted"],
  readonly_prefix: ["read-only"],
  deny: ["refuse"],
};

const SHELL_SYNTAX = /[|&;<>*"'`]|,(\s|$)|^\S*[,=$]/;
const CMDLET = /^[A-Z][a-z]+-[A-Z]\w+$/;

export function commandFindings(settings: Settings, env: Environment): Finding[] {
  const lists = settings.config.security.commands;
  const defaults = configSchema.parse({}).security.commands;
  const known = new Set(LISTS.flatMap((list) => defaults[list].map((entry) => wordsOf(entry)[0])));
  const programs = new Programs(new PathPolicy(settings.pathRules), env, settings.host.home);

  function objectionTo(entry: string, list: List): string | undefined {
    if (SHELL_SYNTAX.test(entry)) {
      return "It is matched word for word, so it has no effect. Give one program a line, with any first " +
        "arguments, and without quotes, wildcards or operators.";
    }
    const [name = literal(""), ...args] = wordsOf(entry).map(literal);
    const { level, findings } = judge(
      { dialect: "bash", steps: [{ type: "command", command: { source: entry, name, args, runs: "once" } }] },
      { lists, resolve: (program) => programs.resolve(program) },
    );
    if (!INTENDED[list].includes(level)) {
      const why = findings.find((finding) => finding.level === level)?.why;
      return `As it stands, this command ${level === "refuse" ? "is refused" : "still asks"}: ${why}.`;
    }
    const needsNoFile = known.has(name.text) || CMDLET.test(name.text) || /[\\/]/.test(name.text);
    return needsNoFile || programs.resolve(name.text)
      ? undefined
      : `No program named ${name.text} is on the PATH.`;
  }

  return LISTS.flatMap((list) =>
    lists[list].flatMap((entry): Finding[] => {
      const message = defaults[list].includes(entry) ? undefined : objectionTo(entry, list);
      return message ? [{ key: `security.commands.${list}`, entry, severity: "warning", message }] : [];
    })
  );
}
