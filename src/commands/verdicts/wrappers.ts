/** Programs that run another command, which must be judged as well. */
import { isFlag } from "./arguments.ts";
import { dynamic, type Word } from "./script.ts";

export interface Wrapped {
  /** The commands that it starts, each as its words. */
  readonly commands: readonly (readonly Word[])[];
  /** Its arguments without those commands, if it has work of its own. */
  readonly own?: readonly Word[];
  /** Shell code that it runs. */
  readonly code?: Word;
  /** Variables that it sets for them. */
  readonly variables?: readonly Word[];
  /** It does nothing but start them, and all of its options were understood. */
  readonly transparent: boolean;
}

/** Each wrapper's options without a value, those with one, and how many operands precede the command. */
const LAUNCHERS = new Map<string, { plain?: RegExp; valued?: RegExp; operands?: number }>([
  ["env", { valued: /^-u$/ }],
  ["command", {}],
  ["builtin", {}],
  ["exec", {}],
  ["nohup", {}],
  ["setsid", { plain: /^-[fw]$/ }],
  ["time", { plain: /^-p$/ }],
  ["nice", { plain: /^-n?\d+$/, valued: /^-n$/ }],
  ["stdbuf", { plain: /^-[ioe]\w+$/ }],
  ["timeout", { valued: /^-[ks]$/, operands: 1 }],
  ["sudo", { valued: /^-[ug]$/ }],
  ["doas", { valued: /^-u$/ }],
  ["xargs", { plain: /^-([0rt]+|[nLP]\d+)$/, valued: /^-[nLPd]$/ }],
]);
const PRIVILEGED = new Set(["sudo", "doas"]);

export const POSIX_SHELLS = new Set(["bash", "sh", "zsh", "dash", "ksh", "fish"]);

export function unwrap(program: string, args: readonly Word[]): Wrapped | undefined {
  if (program === "find") return findActions(args);
  if (program === "eval") {
    const text = args.map((word) => word.text).join(" ");
    const known = args.every(({ kind }) => kind === "literal");
    return {
      commands: [],
      code: known ? { kind: "literal", text, prefix: text } : dynamic(text),
      transparent: false,
    };
  }
  if (POSIX_SHELLS.has(program)) {
    const at = args.findIndex(({ text }) => /^-[a-z]*c[a-z]*$/.test(text));
    const code = at < 0 ? undefined : args.slice(at + 1).find((word) => !isFlag(word));
    return code && { commands: [], code, transparent: false };
  }
  if (program === "command" && /^-[vV]$/.test(args[0]?.text ?? "")) {
    return { commands: [], transparent: true };
  }
  return launched(program, args);
}

function launched(program: string, args: readonly Word[]): Wrapped | undefined {
  const launcher = LAUNCHERS.get(program);
  if (launcher === undefined) return undefined;
  let understood = !PRIVILEGED.has(program);
  let at = 0;
  for (let word = args[0]; word?.prefix.startsWith("-"); word = args[at]) {
    at++;
    if (word.text === "--") break;
    if (launcher.valued?.test(word.text)) at++;
    else if (!launcher.plain?.test(word.text)) understood = false;
    if (word.text === (program === "xargs" ? "-I" : "-C")) at++;
  }
  at += launcher.operands ?? 0;
  const start = at;
  while (program === "env" && args[at]?.prefix.includes("=")) at++;
  understood &&= args.slice(0, start).every(({ kind }) => kind === "literal");
  const words = args.slice(at);
  const command = program === "xargs" && words.length > 0 ? [...words, dynamic("its input")] : words;
  return {
    commands: words.length ? [command] : [],
    variables: args.slice(start, at),
    transparent: understood,
  };
}

function findActions(args: readonly Word[]): Wrapped | undefined {
  const commands: Word[][] = [];
  const own: Word[] = [];
  let current: Word[] | undefined;
  for (const [i, word] of args.entries()) {
    const ends = word.text === ";" || (word.text === "+" && args[i - 1]?.text === "{}");
    if (current && ends) current = undefined;
    else if (current) current.push(word.text.includes("{}") ? dynamic(word.text) : word);
    else if (/^-(exec|ok)(dir)?$/.test(word.text)) commands.push(current = []);
    else own.push(word);
  }
  // An expansion could end an action early, and "-exec" could be the value of the test before it.
  const transparent = current === undefined &&
    args.every(({ kind, text }, i) =>
      kind === "literal" && !/^-(execdir|ok)/.test(text) &&
      !(text === "-exec" && /^-[a-z]/.test(args[i - 1]?.text ?? ""))
    );
  return commands.length > 0 ? { commands, own, transparent } : undefined;
}
