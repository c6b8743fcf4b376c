import { isDeepStrictEqual } from "node:util";
import type * as z from "zod";
import { asFailure } from "../base/failure.ts";
import { loadSettings } from "../config/load.ts";
import type { Settings } from "../config/settings.ts";
import type { Runtime } from "../gate/runtime.ts";
import type { SetupForm } from "../gate/setup_form.ts";
import type { Outcome } from "../store/audit.ts";
import { auditedArguments } from "../store/audit_summary.ts";
import { loadGroups } from "../tools/catalogue.ts";
import type { Api, Input, Output } from "./protocol.ts";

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

  constructor(readonly runtime: Runtime) {}

  /** Reads the config anew, since the page and any editor can change it while the console is open. */
  currentSettings(): Settings {
    const { runtime } = this;
    const fresh = loadSettings(runtime.settings.overrides, runtime.settings.host);
    if (!isDeepStrictEqual(fresh, runtime.settings)) runtime.reconfigure(fresh, runtime.tools);
    return runtime.settings;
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

  /** The setup forms of the tool groups that are on. */
  async forms(): Promise<SetupForm[]> {
    return (await loadGroups(this.currentSettings())).flatMap((group) => group.forms ?? []);
  }
}
