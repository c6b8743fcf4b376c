import { isDeepStrictEqual } from "node:util";
import { loadSettings } from "../config/load.ts";
import type { Settings } from "../config/settings.ts";
import type { Runtime } from "../gate/runtime.ts";
import type { SetupForm } from "../gate/setup_form.ts";
import { GROUP_LOADERS, loadGroups, toolsOf } from "../tools/catalogue.ts";

/** The principal of the calls that the person makes on the page. */
export const CONSOLE = "console";

/** What the console's endpoints work on. */
export class ConsoleContext {
  /** Secrets that wait to be shown once, by id. They are never written anywhere. */
  readonly secrets = new Map<string, { readonly label: string; readonly value: string }>();

  private constructor(readonly runtime: Runtime) {}

  static async open(runtime: Runtime): Promise<ConsoleContext> {
    // Undo is the only tool that the page calls, and it is the person's whatever agents are offered.
    const { group: history } = await GROUP_LOADERS.history();
    runtime.tools = toolsOf([history]);
    return new ConsoleContext(runtime);
  }

  /** Reads the config anew, since the page and any editor can change it while the console is open. */
  currentSettings(): Settings {
    const { runtime } = this;
    const fresh = loadSettings(runtime.settings.overrides, runtime.settings.host);
    if (!isDeepStrictEqual(fresh, runtime.settings)) runtime.reconfigure(fresh, runtime.tools);
    return runtime.settings;
  }

  /** Those of the groups that are on. */
  async forms(): Promise<SetupForm[]> {
    return (await loadGroups(this.currentSettings())).flatMap((group) => group.forms ?? []);
  }
}
