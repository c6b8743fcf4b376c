/** What a command line would do, in the same terms for every shell. Parsers make it; `judge` reads it. */
import { Failure } from "../../base/failure.ts";
import { grouped } from "../../base/wording.ts";
import { hasPlaceholder } from "../../policy/redactor.ts";

/** `posix` is any shell that only resembles bash (sh, zsh, fish, a remote one): less of it is understood. */
export type Dialect = "bash" | "posix" | "powershell" | "cmd";

export interface Word {
  /** `glob` has wildcards and is otherwise known. `block` is PowerShell code that is judged by itself. */
  readonly kind: "literal" | "glob" | "dynamic" | "block";
  /** The value without its quotes, or the source of a dynamic word. */
  readonly text: string;
  /** What each argument that it expands to is sure to start with. */
  readonly prefix: string;
}

export interface SimpleCommand {
  readonly source: string;
  readonly name: Word;
  readonly args: readonly Word[];
  /** What the name stands for, if the shell has it as an alias. */
  readonly aliasOf?: string;
  /** It is a PowerShell command that gets the output of another, which may name files. */
  readonly piped?: boolean;
  /** It is started with `&`. */
  readonly background?: boolean;
  /** It runs exactly once, in the shell itself; or it may not run; or it may run again and again. */
  readonly runs: "once" | "maybe" | "repeatedly";
}

export type Step =
  | { readonly type: "command"; readonly command: SimpleCommand }
  | { readonly type: "redirect"; readonly source: string; readonly target: Word; readonly writes: boolean }
  | {
    readonly type: "assignment";
    readonly source: string;
    readonly name: string;
    readonly exported: boolean;
  }
  /** Something whose effect cannot be told from its text. */
  | { readonly type: "unknown"; readonly source: string; readonly why: string }
  | { readonly type: "error"; readonly source: string; readonly why: string };

export interface Script {
  readonly dialect: Dialect;
  /** In the order of the source, nested ones included. */
  readonly steps: readonly Step[];
}

export const literal = (text: string): Word => ({ kind: "literal", text, prefix: text });
export const dynamic = (text: string, prefix = ""): Word => ({ kind: "dynamic", text, prefix });

/** For shells whose commands expand wildcards themselves, quoted or not. */
export function literalOrGlob(text: string): Word {
  const wildcard = text.search(/[*?[]/);
  return wildcard < 0 ? literal(text) : { kind: "glob", text, prefix: text.slice(0, wildcard) };
}

const MAX_LENGTH = 30_000;

/** The text to judge and to run: without a byte order mark, and with the line ends that shells expect. */
export function commandText(typed: string): string {
  if (typed.length > MAX_LENGTH) {
    throw new Failure("limit", `A command can be ${grouped(MAX_LENGTH)} characters long. Put it in a file.`);
  }
  if (typed.includes("\0")) throw new Failure("input", "The command contains a NUL character.");
  if (typed.trim() === "") throw new Failure("input", "The command is empty.");
  if (hasPlaceholder(typed)) {
    throw new Failure(
      "input",
      "Nothing was run: a command would take a [REDACTED:…] placeholder as plain text, and the secret would " +
        "be lost. Change the file with fs_edit, which keeps it, or let the command read it from its file.",
    );
  }
  return typed.replace(/^\ufeff/, "").replaceAll("\r\n", "\n").toWellFormed();
}

/** Line breaks and tabs do not count. */
export function hasControlCharacters(text: string): boolean {
  return /[^\P{Cc}\n\t]/u.test(text);
}
