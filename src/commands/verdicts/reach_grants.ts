/** What a session grant covers of a confined command that reaches out. */
import { isFlag } from "./arguments.ts";
import { curlHosts } from "./curl.ts";
import { FORCING_FLAGS, runsInlineCode, subjectOf, whyEachTime } from "./grants.ts";
import { goesOnline } from "./known_needs.ts";
import { findFlags, findPrefix } from "./lists.ts";
import { type Usual, usualForm } from "./usual_form.ts";
import type { CommandLists, Finding } from "./verdict.ts";

export type Granting =
  /** `local`: it can send nothing out, so the network gives it nothing that a contained command lacks. */
  | { readonly subjects: readonly string[]; readonly local?: boolean }
  | { readonly eachTime: string };

const LOCAL_PROGRAMS = /^(mkdir|touch|cp|mv|rm|rmdir|ln|chmod|tee|unzip|kill|wait|disown)$/;
/** What a grant for these rests on is their arguments, which a look-alike in the project would not heed. */
const MUST_BE_GENUINE = /^(curl|git|gh)$/;
const INSTALLED_IN_PROJECT = /(^|\/)(\.?v?env\/bin|node_modules\/\.bin)\/[^/]+$/;
const URL_HOST = /^(?:--[\w-]+=)?(?:[a-z+]+:\/\/(?:[^/@]*@)?|\w+@(?=[\w.-]+\.[a-z]+:))([\w.-]+)/i;

export function grantingOf(finding: Finding, lists: CommandLists, secrets: boolean): Granting {
  const { command, part, why, writes, assigns, doubted, firm } = finding;
  const asks = { eachTime: why };
  if (firm || (doubted && secrets)) {
    return finding.level === "ask" ? { subjects: [finding.subject ?? part] } : asks;
  }
  if (writes) return { subjects: ["> FILE"], local: true };
  if (assigns) return /^\w+=[^$`]*$/.test(part) ? { subjects: [part] } : asks;
  if (command === undefined) return asks;

  const { name, replaceable } = command;
  const usual = usualForm(command);
  const { program, args } = usual;
  const isGenuine = !replaceable && !name.text.includes("/");
  if (MUST_BE_GENUINE.test(program) && !isGenuine) return { eachTime: `it is not the system's ${program}` };
  if (isGenuine && !secrets && !doubted && isLocal(usual)) {
    return { subjects: [program === "git" ? subjectOf(program, args) : program], local: true };
  }
  if (/^(source|\.)$/.test(program) && /^[\w./-]*\/bin\/activate$/.test(args[0]?.text ?? "")) {
    return { subjects: [`source ${args[0]?.text}`] };
  }
  const isKnown = !name.text.includes("/") || INSTALLED_IN_PROJECT.test(name.text);
  const isListed = findPrefix(lists.allow_prefix, [name.text], command.args) ??
    (isKnown ? findPrefix(lists.allow_prefix, [command.program, program], args) : undefined);
  if (!isListed) return asks;
  if (program === "curl") {
    const hosts = curlHosts(args);
    return hosts?.length
      ? { subjects: hosts.map((host) => `curl ${host}`) }
      : { eachTime: "which host it connects to is not known" };
  }
  const plain = args.filter(({ text }) => !/^--registry(=|$)/.test(text));
  const flag = findFlags(lists.require_flag_approval ?? FORCING_FLAGS, args);
  const eachTime = whyEachTime(program, plain) ?? (flag && `${flag} can override its checks`);
  if (eachTime) return { eachTime };
  const subject = subjectOf(isKnown ? program : name.text, args);
  const hosts = args.flatMap(({ text }) => URL_HOST.exec(text)?.[1] ?? []);
  return { subjects: [subject, ...hosts.map((host) => `${subject} ${host}`)] };
}

function isLocal(usual: Usual): boolean {
  const { program, args } = usual;
  // A program that neither starts a command nor opens a file by name only filters its input.
  if (program === "awk") {
    return args.every(({ kind, text }) =>
      kind === "literal" && !/^-[^F]|system|getline|ARGV|\/inet|[|>@]/.test(text)
    );
  }
  if (program !== "git") return LOCAL_PROGRAMS.test(program);
  return /^(add|commit|checkout|switch|branch|tag|merge|stash|restore|reset|rm|mv|init)$/.test(
    args[0]?.text ?? "",
  ) &&
    !goesOnline(usual) && !runsInlineCode(program, args) &&
    !args.some((word) => isFlag(word) && word.kind !== "literal");
}
