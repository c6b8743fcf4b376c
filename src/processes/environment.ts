/** The environment that child processes get. */
import type { Settings } from "../config/settings.ts";
import { loginEnvironment } from "../platform/login_environment.ts";
import type { Environment } from "../platform/programs.ts";
import { fnmatch } from "../policy/fnmatch.ts";
import { findSecrets } from "../policy/secret_patterns.ts";

const SECRET_NAME =
  /TOKEN(?!IZER)|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|(API|ACCESS|PRIVATE)_?KEY|CONNECTION_?STRING|WEBHOOK|(^|_)(KEYS?|PASS|PAT|AUTH|DSN|JWT|COOKIE)($|_)|_PWD$|^(BW|OP)_SESSION/i;
const URL_WITH_PASSWORD = /:\/\/[^\s/:@]*:[^\s/@]+@/;
/** These would make a shell or git do something other than what its command line says. */
const REDIRECTING_NAME =
  /^(BASH_ENV|ENV|BASH_FUNC_.*|SHELLOPTS|BASHOPTS|CDPATH|OLDPWD|PWD|GIT_(DIR|WORK_TREE|INDEX_FILE|CONFIG_(COUNT|PARAMETERS|KEY_\d+|VALUE_\d+))|(PERSONAL_MCP|ZUAR)_.*)$/;

const UNATTENDED: Environment = {
  PAGER: "cat",
  GIT_PAGER: "cat",
  MANPAGER: "cat",
  GH_PAGER: "cat",
  AWS_PAGER: "",
  SYSTEMD_PAGER: "",
  GIT_EDITOR: "true",
  GIT_TERMINAL_PROMPT: "0",
  PYTHONUNBUFFERED: "1",
  NODE_REPL_HISTORY: "",
  NPM_CONFIG_UPDATE_NOTIFIER: "false",
  POWERSHELL_TELEMETRY_OPTOUT: "1",
  POWERSHELL_UPDATECHECK: "Off",
  // Otherwise cmd prefers a project's own git.bat to the one on PATH.
  NODEFAULTCURRENTDIRECTORYINEXEPATH: "1",
};

function isWithheld(name: string, value: string): boolean {
  if (name === "SSH_AUTH_SOCK" || name === "PATH") return false;
  return SECRET_NAME.test(name) || REDIRECTING_NAME.test(name) || URL_WITH_PASSWORD.test(value) ||
    findSecrets(value).length > 0;
}

/** A service: `await server.service(ChildEnvironment).get()`. Start children with it and `clearEnv`. */
export class ChildEnvironment {
  #login: Promise<Environment> | undefined;
  readonly #bySettings = new WeakMap<Settings, Environment>();

  constructor(private readonly owner: { readonly settings: Settings }) {}

  /** The person's PATH, no pagers, and nothing that looks secret unless `shell.pass_env` names it. */
  async get(): Promise<Environment> {
    const { settings } = this.owner;
    const known = this.#bySettings.get(settings);
    if (known) return known;
    const login = await (this.#login ??= loginEnvironment(settings.host, Deno.env.toObject()));
    const passed = settings.config.shell.pass_env.map((pattern) => fnmatch(pattern, true));
    const kept = Object.entries(login).filter(([name, value]) =>
      !isWithheld(name, value) || passed.some((pattern) => pattern.test(name))
    );
    const env = { ...Object.fromEntries(kept), ...UNATTENDED };
    this.#bySettings.set(settings, env);
    return env;
  }
}
