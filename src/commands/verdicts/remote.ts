/** The verdict on a command for another host, where nothing confines it and only its text can be checked. */
import type { RemotePaths } from "../../policy/remote_paths.ts";
import { findPrefix } from "./lists.ts";
import { parsePosix } from "./posix.ts";
import type { Step } from "./script.ts";
import { type CommandLists, type Finding, judge, strictest, type Verdict } from "./verdict.ts";
import { unwrap } from "./wrappers.ts";

const ALLOW_KEY = "ssh.remote_allow_prefix";
/** These report on the system and read no file, whatever their arguments. */
const STATUS_PROGRAMS = ["uptime", "free", "ps", "top"];
/** These need no entry of their own. They always ask, and the command after them must be listed. */
const ELEVATORS = ["sudo", "doas"];
/** The usual way to find out whether sudo needs a password. */
const SUDO_PROBE = "sudo -n true";
/** The flags with which `ps` adds each process's environment. */
const PS_ENVIRONMENT = /^([a-zA-Z]*e[a-zA-Z]*|-[a-zA-Z]*E[a-zA-Z]*|.*environ.*)$/;
/** A local command's environment is cleared of secrets. A remote one's cannot be. */
const PRIVATE_VARIABLE = /\$(?!(HOME|USER|PWD|SHELL|PATH|HOSTNAME)\b)[{\w\\]\w*/;

export interface RemoteRules {
  readonly lists: CommandLists;
  readonly allowed: readonly string[];
  readonly paths: RemotePaths;
  readonly isWindows: boolean;
}

const startsWith = (entry: string, prefix: string): boolean => `${entry} `.startsWith(`${prefix} `);

export function judgeRemote(text: string, { lists, allowed, paths, isWindows }: RemoteRules): Verdict {
  if (allowed.length === 0) return strictest([{ part: text, level: "refuse", why: `${ALLOW_KEY} is empty` }]);
  // What both lists cover: of two entries where one extends the other, the longer.
  const readonly_prefix = [...lists.readonly_prefix, ...STATUS_PROGRAMS].flatMap((entry) =>
    allowed.flatMap((other) => startsWith(entry, other) ? [entry] : startsWith(other, entry) ? [other] : [])
  );
  const script = parsePosix(text, "posix");
  const findings = script.steps.flatMap((step) => {
    const { allow, readonly } = listedUnderSudo(step, allowed, lists);
    return judge({ ...script, steps: [step] }, {
      lists: {
        ...lists,
        readonly_prefix: [...readonly_prefix, ...readonly],
        allow_prefix: [...allowed, ...ELEVATORS, ...allow],
        trusted_prefix: [],
        unlisted: "refuse",
      },
      allowKey: ALLOW_KEY,
    }).findings;
  });
  const moves = findings.some(({ reading }) => reading?.enters !== undefined);
  const checked = findings.map((finding) => withReadingChecked(finding, paths, moves));
  const [variable] = PRIVATE_VARIABLE.exec(text) ?? [];
  if (variable) checked.push({ part: variable, level: "once", why: "a variable can hold a secret" });
  if (isWindows) checked.push({ part: text, level: "once", why: "a Windows shell may read it differently" });
  return strictest(checked);
}

/** An entry such as `sudo -n systemctl` or `sudo` also lists the program that it starts, in that step only. */
function listedUnderSudo(
  step: Step,
  allowed: readonly string[],
  lists: CommandLists,
): { allow: string[]; readonly: string[] } {
  const { name, args = [] } = step.type === "command" ? step.command : {};
  const isListed = name && ELEVATORS.includes(name.text) &&
    findPrefix([...allowed, SUDO_PROBE], [name.text], args);
  const program = isListed && unwrap(name.text, args)?.commands[0]?.[0]?.text;
  // As a read-only command, it has the files that it names checked.
  return program
    ? { allow: [program], readonly: lists.readonly_prefix.filter((entry) => startsWith(entry, program)) }
    : { allow: [], readonly: [] };
}

function withReadingChecked(finding: Finding, paths: RemotePaths, moves: boolean): Finding {
  const { reading, command } = finding;
  if (reading === undefined) return finding;
  for (const path of [...reading.paths.map(({ text }) => text), reading.enters ?? "."]) {
    const rule = paths.hidingRule(path);
    if (rule !== undefined) {
      return { ...finding, level: "refuse", why: `${path} is hidden as a secret (${rule})` };
    }
  }
  const args = command?.args ?? [];
  const isStatus = command !== undefined && STATUS_PROGRAMS.includes(command.program) &&
    !(command.program === "ps" && args.some(({ text }) => PS_ENVIRONMENT.test(text)));
  const named = !moves &&
    reading.paths.every(({ kind, text }) => kind === "literal" && !text.split("/").includes(".."));
  return isStatus || reading.shows === "names" || (reading.shows === "contents" && named)
    ? finding
    : { ...finding, level: "once", why: "what it prints cannot be checked for secret files" };
}
