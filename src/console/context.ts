import { isDeepStrictEqual } from "node:util";
import type * as z from "zod";
import { asFailure } from "../base/failure.ts";
import { KeyedMutex } from "../base/keyed_mutex.ts";
import { loadSettings } from "../config/load.ts";
import type { Overrides, Settings } from "../config/settings.ts";
import type { Runtime } from "../gate/runtime.ts";
import type { SetupForm } from "../gate/setup_form.ts";
import type { Outcome } from "../store/audit.ts";
import { auditedArguments } from "../store/audit_summary.ts";
import { loadGroups } from "../tools/catalogue.ts";
import type { Api, Input, Output } from "./protocol.ts";
import { serversOf } from "./servers.ts";

/** The principal of the calls that the person makes on the page. */
export const CONSOLE = "console";

export interface Endpoint<Name extends keyof Api> {
  readonly input: z.ZodType<Input<Name>>;
  answer(input: Input<Name>): Output<Name> | Promise<Output<Name>>;
}

export type Endpoints<Names extends keyof Api = keyof Api> = { readonly [Name in Names]: Endpoint<Name> };

/** What the console's endpoints work on. */
export class ConsoleContext {
  /** Secrets that wait to be shown once, by id. They are never written anywhere. */
  readonly secrets = new Map<string, { readonly label: string; readonly value: string }>();

  readonly #overrides: Overrides;
  readonly #mutex = new KeyedMutex();

  constructor(readonly runtime: Runtime) {
    this.#overrides = runtime.settings.overrides;
  }

  /** Reads the config anew, since the page and any editor can change it while the console is open. */
  currentSettings(): Settings {
    return loadSettings(this.#overrides, this.runtime.settings.host);
  }

  /** Runs a tool or a form under the config as it is now, with `folders` allowed too. */
  allowing<T>(folders: readonly string[], work: () => Promise<T>): Promise<T> {
    const { runtime } = this;
    return this.#mutex.runAlone(() => {
      const { host, pathRules: { roots } } = this.currentSettings();
      const fresh = loadSettings({ ...this.#overrides, folders: [...new Set([...roots, ...folders])] }, host);
      if (!isDeepStrictEqual(fresh, runtime.settings)) runtime.reconfigure(fresh, runtime.tools);
      return work();
    });
  }

  /** Runs a save and adds its row to the audit. An error's text is left out, since it could quote a secret. */
  async audited<T>(tool: string, args: object, save: () => T | Promise<T>): Promise<T> {
    const at = Date.now();
    let outcome: Outcome = "ok";
    try {
      return await save();
    } catch (error) {
      outcome = asFailure(error).kind;
      throw error;
    } finally {
      this.runtime.audit.append({
        at,
        pid: Deno.pid,
        principal: CONSOLE,
        tool,
        args: auditedArguments(args, [], this.runtime.recordRedactor),
        outcome,
        detail: null,
        approval: null,
        duration_ms: Date.now() - at,
      });
    }
  }

  /** The setup forms of the tool groups that are on, by the config or in a running server. */
  async forms(): Promise<SetupForm[]> {
    const settings = this.currentSettings();
    const elsewhere = serversOf(this.runtime).flatMap((server) => [...server.settings?.groups ?? []]);
    const groups = new Map([...elsewhere, ...settings.groups]);
    return (await loadGroups({ ...settings, groups })).flatMap((group) => group.forms ?? []);
  }
}
