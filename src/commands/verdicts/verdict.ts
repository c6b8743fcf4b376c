/** Judges every part of a command line against the lists. The strictest part decides. */
import { FORCING_FLAGS, subjectOf, whyEachTime } from "./grants.ts";
import { inspect } from "./inspection.ts";
import { splitGit } from "./inspection_git.ts";
import { findDenial, findFlags, findPrefix, programName } from "./lists.ts";
import { parsePosix } from "./posix.ts";
import { type Reading, READS_NOTHING } from "./reading.ts";
import type { Dialect, Script, SimpleCommand, Step, Word } from "./script.ts";
import { unwrap } from "./wrappers.ts";

/** From least to most strict. A session grant can cover `ask`, and `once` only where confinement makes up for it. */
const LEVELS = ["read-only", "trusted", "ask", "once", "refuse"] as const;
export type Level = typeof LEVELS[number];

export interface Finding {
  /** The source of the command, redirect or expansion concerned. */
  readonly part: string;
  readonly level: Level;
  readonly why: string;
  /** The command, under the name that the lists know it by. */
  readonly command?: SimpleCommand & { readonly program: string; readonly replaceable?: boolean };
  /** What a session grant for it covers, such as "npm test". */
  readonly subject?: string;
  readonly reading?: Reading;
  /** The file that a redirect writes. */
  readonly writes?: Word;
  /** It sets a variable. */
  readonly assigns?: boolean;
  /** Its level holds for a contained command too. */
  readonly firm?: boolean;
  /** Its level comes from the paths that it uses, and not from the lists. */
  readonly doubted?: boolean;
}

export interface Verdict {
  readonly level: Level;
  readonly findings: readonly Finding[];
}

export interface CommandLists {
  readonly readonly_prefix: readonly string[];
  readonly allow_prefix: readonly string[];
  readonly trusted_prefix: readonly string[];
  readonly deny: readonly string[];
  readonly unlisted: "refuse" | "ask";
  readonly require_flag_approval?: readonly string[];
  readonly approval_required_prefix: readonly string[];
}

/** What the machine knows about the program that a command names. */
export interface Resolved {
  /** Its real path. */
  readonly path: string;
  /** It is the program that PATH gives for its bare name. */
  readonly onPath: boolean;
  /** It lies where tools can write, so its name says nothing about what it does. */
  readonly writable: boolean;
  /** It is this very program, under whatever name. */
  readonly ours: boolean;
}

export interface Rules {
  readonly lists: CommandLists;
  /** The config key to name for a command that is in no list. */
  readonly allowKey?: string;
  /** Left out for another machine, where a program that is named by a path is in no list. */
  resolve?(name: string): Resolved | undefined;
}

export const OURSELVES_REFUSED = "personal-mcp cannot be run as a command; only the person can use it";

/** Read-only here whatever the lists say, since lines cannot be put together without them. */
const SHELL_GRAMMAR = ["cd", "pwd", "true", "false"];
const MAX_NESTING = 8;
const OURSELVES = /(^|[\\/:])personal-mcp(-(linux|macos|darwin|windows)\S*|@\S*|\.exe|\.cmd)?$/i;
const STARTS_PACKAGES = /^(npx|bunx|pnpx|npm|pnpm|yarn|bun|deno|node|uvx|pipx)$/;
const HARMLESS_VARIABLE = /^(CI|NODE_ENV|DEBUG|PORT|HOST|TZ|(NO|FORCE)_COLOR|RUST_(LOG|BACKTRACE))$/;
/** Lower-case names that mean something to zsh or fish, or that programs look for. */
const SPECIAL_VARIABLE =
  /path$|_proxy$|^(npm_|fish_|zsh_|hist|auto_resume$|prompt|psvar$|watch$|argv$|status$|options$|commands$|\w*(functions|aliases)$)/;
const SPECIAL_POWERSHELL_VARIABLE = /^(PS|_$)|(?<!ErrorAction|Progress)Preference$|Encoding$|^OFS$|:/i;
/** These never come from PATH in a POSIX shell. */
const BUILT_IN = new Set([
  "cd",
  "echo",
  "printf",
  "pwd",
  "test",
  "[",
  "true",
  "false",
  "type",
  "command",
  "exit",
]);

export function strictest(findings: readonly Finding[]): Verdict {
  const level = LEVELS.findLast((each) => findings.some((finding) => finding.level === each));
  return { level: level ?? "read-only", findings };
}

export function judge(script: Script, rules: Rules): Verdict {
  return strictest(new Judge(rules, script.dialect, 0).steps(script.steps));
}

/** "`part`: why", for each different part that is as strict as the whole. */
export function reasonsFor({ level, findings }: Verdict): string[] {
  const reasons = findings.filter((finding) => finding.level === level).map(describeFinding);
  return [...new Set(reasons)].slice(0, 5);
}

export function describeFinding({ part, why }: Finding): string {
  const line = part.trim().replaceAll(/\s+/g, " ");
  return `\`${line.length > 80 ? `${line.slice(0, line.lastIndexOf(" ", 80) + 1)}…` : line}\`: ${why}.`;
}

class Judge {
  constructor(
    private readonly rules: Rules,
    private readonly dialect: Dialect,
    private readonly depth: number,
  ) {}

  steps(steps: readonly Step[]): Finding[] {
    return steps.flatMap((step): Finding[] => {
      switch (step.type) {
        case "command":
          return this.#command(step.command);
        case "assignment":
          return [this.#assignment(step.source, step.name, step.exported)];
        case "unknown":
          return [{ part: step.source, level: "once", why: step.why }];
        case "error":
          return [{ part: step.source, level: "refuse", why: `it cannot be parsed (${step.why})` }];
        case "redirect": {
          const { source: part, target } = step;
          return step.writes ? [{ part, level: "once", why: "it writes a file", writes: target }] : [{
            part,
            level: "read-only",
            why: "it reads a file",
            reading: { shows: "contents", paths: [target] },
          }];
        }
      }
    });
  }

  #assignment(part: string, name: string, exported: boolean): Finding {
    const ordinary = this.dialect === "powershell"
      ? !SPECIAL_POWERSHELL_VARIABLE.test(name)
      : /^[a-z][a-z\d_]*$/.test(name) && !SPECIAL_VARIABLE.test(name);
    // A shell's own locale decides how it splits the lines that follow.
    return HARMLESS_VARIABLE.test(name) || (exported && /^(LANG|LC_[A-Z]+)$/.test(name)) ||
        (ordinary && !exported)
      ? { part, level: "read-only", why: "the variable starts nothing" }
      : { part, level: "once", assigns: true, why: `${name} can change what programs do` };
  }

  #command(command: SimpleCommand): Finding[] {
    const { source: part, name, aliasOf } = command;
    if (this.depth > MAX_NESTING) return [{ part, level: "refuse", why: "it is nested too deeply" }];
    if (name.kind !== "literal" && !aliasOf) {
      return [this.#unlisted(part, "its program is only known once it runs")];
    }
    const builtIn = aliasOf !== undefined || (this.dialect !== "powershell" && BUILT_IN.has(name.text));
    const resolved = builtIn ? undefined : this.rules.resolve?.(name.text);
    const program = programName(aliasOf ?? name.text);
    const spellings = [program, programName(name.text), ...resolved ? [programName(resolved.path)] : []];
    const refusal = resolved?.ours ? OURSELVES_REFUSED : this.#refusal(spellings, command.args);
    if (refusal !== undefined) return [{ part, level: "refuse", why: refusal }];

    const exports = command.args.map(({ prefix }) => /^(\w+)=/.exec(prefix)?.[1] ?? "");
    if (
      name.text === "export" && exports.length > 0 && exports.every((each) => HARMLESS_VARIABLE.test(each))
    ) {
      return exports.map((each) => this.#assignment(part, each, true));
    }

    // A path is only the listed program if it leads to the same file as the bare name.
    const bare = !/[\\/]/.test(name.text) || resolved?.onPath === true;
    const names = bare
      ? [program, programName(name.text)]
      : [name.text.toLowerCase().replaceAll("\\", "/").replace(/\.exe$/, "")];
    const wrapped = unwrap(program, command.args);
    const judged = {
      ...command,
      program,
      args: wrapped?.own ?? command.args,
      replaceable: resolved?.writable,
    };
    const own = this.#withRequiredApproval(this.#own(judged, names, resolved));
    if (wrapped === undefined) return [own];

    const inner = new Judge(this.rules, this.dialect, this.depth + 1);
    const { code, commands, variables = [], transparent } = wrapped;
    const runs = command.runs === "repeatedly" ? "repeatedly" : "maybe";
    const outer: Finding =
      own.level === "refuse" || own.firm || (transparent && (own.level === "once" || wrapped.own))
        ? own
        : transparent && !resolved?.writable
        ? { part, level: "read-only", why: "it only starts the command after it", reading: READS_NOTHING }
        : { part, level: "once", why: "it runs other commands" };
    return [
      outer,
      ...variables.map(({ text, kind, prefix }) =>
        this.#assignment(text, kind === "literal" ? prefix.split("=", 1)[0] ?? text : text, true)
      ),
      ...commands.flatMap(([first, ...args]) =>
        first ? inner.#command({ source: part, name: first, args, runs, background: command.background }) : []
      ),
      ...code?.kind === "literal" ? inner.steps(nested(code.text, runs)) : [],
    ];
  }

  /** The flags that the person listed ask every time, whatever else is true of the command. */
  #withRequiredApproval(finding: Finding): Finding {
    if (finding.level === "read-only" || finding.level === "refuse") return finding;
    const flags = findFlags(this.rules.lists.require_flag_approval ?? [], finding.command?.args ?? []);
    const why = `${flags} is in security.commands.require_flag_approval`;
    return flags ? { ...finding, level: "once", firm: true, why } : finding;
  }

  #refusal(spellings: readonly string[], args: readonly Word[]): string | undefined {
    const started = spellings.some((name) => STARTS_PACKAGES.test(name)) ? args.map(({ text }) => text) : [];
    if ([...spellings, ...started].some((text) => OURSELVES.test(text))) {
      return OURSELVES_REFUSED;
    }
    const entry = findDenial(this.rules.lists.deny, spellings, args);
    return entry && `it matches "${entry}" in security.commands.deny`;
  }

  #own(command: NonNullable<Finding["command"]>, names: readonly string[], resolved?: Resolved): Finding {
    const { lists } = this.rules;
    const { source: part, program } = command;
    const args = program === "git" ? splitGit(command.args).rest : command.args;
    const entry = findPrefix(
      [...lists.readonly_prefix, ...this.rules.resolve ? SHELL_GRAMMAR : []],
      names,
      args,
    );
    const inspection = entry &&
      (resolved?.writable
        ? { objection: `${resolved.path} lies in a folder that tools can change` }
        : inspect(program, command, { dialect: this.dialect, listed: entry.length - 1 }));
    if (inspection && !("objection" in inspection)) {
      const why = `"${entry.join(" ")}" is in security.commands.readonly_prefix`;
      return { part, command, level: "read-only", why, reading: inspection };
    }
    const allowed = findPrefix(lists.allow_prefix, names, args);
    if (inspection && (allowed || program !== "git") && !inspection.ordinary) {
      return { part, command, level: "once", why: inspection.objection };
    }
    if (allowed === undefined) {
      return {
        ...this.#unlisted(
          part,
          inspection?.objection ??
            `${command.name.text} is in no list${
              /[\\/]/.test(command.name.text) && lists.unlisted === "refuse"
                ? " (a script can go through its interpreter, a package through npx)"
                : ""
            }`,
        ),
        command,
      };
    }
    const flags = lists.require_flag_approval ? undefined : findFlags(FORCING_FLAGS, args);
    const eachTime = whyEachTime(program, args) ??
      (flags && `${flags} can override its checks`) ?? batchFileRisk(resolved, args);
    if (eachTime) return { part, command, level: "once", why: eachTime };
    const trusted = findPrefix(lists.trusted_prefix, names, args);
    const subject = subjectOf(names[0] ?? program, args);
    return trusted && !findPrefix(lists.approval_required_prefix, names, args)
      ? {
        part,
        command,
        subject,
        level: "trusted",
        why: `"${trusted.join(" ")}" is in security.commands.trusted_prefix`,
      }
      : { part, command, subject, level: "ask", why: `"${allowed.join(" ")}" is in ${this.#allowKey}` };
  }

  get #allowKey(): string {
    return this.rules.allowKey ?? "security.commands.allow_prefix";
  }

  #unlisted(part: string, why: string): Finding {
    return this.rules.lists.unlisted === "ask" ? { part, level: "once", why } : {
      part,
      level: "refuse",
      why: `${why}. Only the person can allow it, in ${this.#allowKey}` +
        (this.rules.allowKey ? "" : ' or with security.commands.unlisted: "ask"'),
    };
  }
}

/** The steps of code that a command runs in another shell, whose `cd` does not move this one. */
function nested(code: string, runs: SimpleCommand["runs"]): Step[] {
  return parsePosix(code, "bash").steps.map((step) =>
    step.type === "command" && step.command.runs === "once"
      ? { ...step, command: { ...step.command, runs } }
      : step
  );
}

/** Windows hands the arguments of a .cmd file, such as npm's, to cmd, which reads them as code. */
function batchFileRisk(resolved: Resolved | undefined, args: readonly Word[]): string | undefined {
  const risky = /\.(cmd|bat)$/i.test(resolved?.path ?? "") && args.some(({ text }) => /[&|<>^%"]/.test(text));
  return risky ? "cmd would read its arguments as code" : undefined;
}
