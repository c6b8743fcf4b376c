/** One spelling for the many ways to start the same tool: `.venv/bin/pip3`, `python -m pip` and `pip`. */
import { splitGit } from "./inspection_git.ts";
import { literal, type Word } from "./script.ts";
import type { Finding } from "./verdict.ts";

export interface Usual {
  readonly program: string;
  readonly args: readonly Word[];
}

const MODULES = /^(pip|uv|poetry|pytest|flask|uvicorn|gunicorn)$/;
/** An interpreter's flags that do not change what it runs. */
const INCIDENTAL = /^(-[uBO]+|--(watch|enable-source-maps|no-warnings|env-file(-if-exists)?=.*))$/;
const INSTALLING = /^(i|ci|add)$/;

export function usualForm({ program: named, args: given }: NonNullable<Finding["command"]>): Usual {
  const program = named.replace(/^(python|pip)[\d.]+$/, "$1");
  if (program === "git") return { program, args: splitGit(given).rest };
  if (/^(npm|pnpm|yarn|bun)$/.test(program)) {
    const installs = INSTALLING.test(given[0]?.text ?? "") || (program === "yarn" && given.length === 0);
    return { program, args: installs ? [literal("install"), ...given.slice(1)] : given };
  }
  if (program !== "python" && program !== "node") return { program, args: given };
  const first = given.findIndex(({ text }) => !INCIDENTAL.test(text));
  const args = first < 0 ? [] : given.slice(first);
  const module = args[0]?.text === "-m" ? args[1]?.text ?? "" : "";
  return MODULES.test(module) ? { program: module, args: args.slice(2) } : { program, args };
}
