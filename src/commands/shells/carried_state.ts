/**
 * A session's folder and variables, carried from one shell process to the next. Each command gets a process
 * of its own, so that it is confined as its own verdict says, and its end is that process's exit.
 */
import type { Environment } from "../../platform/programs.ts";
import type { Dialect } from "../verdicts/script.ts";
import { posixQuoted, powerShellQuoted } from "./shell.ts";

export interface CarriedState {
  readonly folder: string;
  /** Differences from the usual environment. `undefined` is a variable that was unset. */
  readonly exported: Readonly<Record<string, string | undefined>>;
  /** The shell's own variables. PowerShell's values are serialised objects. */
  readonly locals: Readonly<Record<string, string>>;
}

/** What a shell left in the file: its folder, locals, an empty field, its environment, and a closing field. */
interface Dump {
  readonly fields: readonly string[];
  readonly code?: number;
}

export interface Carrier {
  /** What to put in the file before the shell starts. */
  restoring(state: CarriedState): string;
  /** Code that restores the state from `file`, runs `command`, and saves the state and `locals` there. */
  around(command: string, file: string, locals: readonly string[]): string;
  read(saved: string): Dump;
}

const END = "end";
const NAME = /^[A-Za-z_]\w*$/;
/** The shell or its terminal sets these anew each time. */
const VOLATILE =
  /^(_|PWD|OLDPWD|SHLVL|TERM|LINES|COLUMNS|PROMPT|LOGNAME|PSMODULEPATH|PSEXECUTION\w+|__CF_\w+)$/i;

const splitFields = (saved: string): Dump => ({ fields: saved.split("\0") });

const POSIX: Carrier = {
  restoring: ({ exported, locals }) =>
    [
      ...Object.entries(exported).map(([name, value]) =>
        value === undefined ? `unset ${name}` : `export ${name}=${posixQuoted(value)}`
      ),
      ...Object.entries(locals).map(([name, value]) => `${name}=${posixQuoted(value)}`),
    ].join("\n"),
  around(command, file, locals) {
    const values = [...new Set([...locals, "OLDPWD"])].map((name) => `\${${name}+"${name}=$${name}"}`).join(
      " ",
    );
    const save = `{ printf '%s\\0' "$PWD" ${values} ''; /usr/bin/env -0; printf ${END}; } >| ${
      posixQuoted(file)
    }`;
    return `. ${posixQuoted(file)}; trap ${posixQuoted(`{ set +x; } 2>/dev/null; ${save}`)} EXIT; eval ${
      posixQuoted(` ${command}`)
    }`;
  },
  read: splitFields,
};

const SERIALIZER = "[Management.Automation.PSSerializer]";

const POWERSHELL: Carrier = {
  restoring: ({ exported, locals }) =>
    [
      ...Object.entries(exported).map(([name, value]) => `$env:${name} = ${powerShellQuoted(value ?? "")}`),
      ...Object.entries(locals).map(([name, value]) =>
        `$${name} = ${SERIALIZER}::Deserialize(${powerShellQuoted(value)})`
      ),
    ].join("\n"),
  around(command, file, locals) {
    const path = powerShellQuoted(file);
    const fields = [
      "$PWD.ProviderPath",
      ...locals.map((name) => `'${name}=' + ${SERIALIZER}::Serialize($${name})`),
      "''",
      "[Environment]::GetEnvironmentVariables().GetEnumerator() | ForEach-Object { $_.Key + '=' + $_.Value }",
      `'${END}'`,
    ];
    return `. ([scriptblock]::Create([IO.File]::ReadAllText(${path}))); try { ${command} } ` +
      `finally { [IO.File]::WriteAllText(${path}, @(${fields.join("; ")}) -join [char]0) }`;
  },
  read: splitFields,
};

/** cmd is never confined, and all of its variables are exported, so they go in with its environment. */
const CMD: Carrier = {
  restoring: () => "",
  around: (command, file) => `${command}&(call echo %^errorlevel%&cd&echo.&set&echo ${END})>"${file}"`,
  read(saved) {
    const [code, ...fields] = saved.trimEnd().split(/\r?\n/);
    return { fields, code: /^-?\d+$/.test(code?.trim() ?? "") ? Number(code) : undefined };
  },
};

export function carrierFor(dialect: Dialect): Carrier {
  return dialect === "cmd" ? CMD : dialect === "powershell" ? POWERSHELL : POSIX;
}

export const isVariableName = (name: string): boolean => NAME.test(name);

/** The state in a dump, or undefined if the shell did not get to finish it. `started` is its environment. */
export function stateIn(
  { fields }: Dump,
  started: Environment,
  caseBlind: boolean,
): CarriedState | undefined {
  const [folder] = fields;
  if (!folder || fields.at(-1) !== END) return undefined;
  const variables = (list: readonly string[], upper: boolean): Record<string, string> =>
    Object.fromEntries(list.flatMap((field) => {
      const [, name, value = ""] = /^([A-Za-z_]\w*)=(.*)$/s.exec(field) ?? [];
      return name === undefined ? [] : [[upper ? name.toUpperCase() : name, value]];
    }));
  const divide = fields.indexOf("");
  const now = variables(fields.slice(divide + 1, -1), caseBlind);
  const changed = Object.keys({ ...started, ...now })
    .filter((name) => isVariableName(name) && !VOLATILE.test(name) && now[name] !== started[name]);
  return {
    folder,
    exported: Object.fromEntries(changed.map((name) => [name, now[name]])),
    locals: variables(fields.slice(1, divide), false),
  };
}
