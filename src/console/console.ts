import { setTimeout as delay } from "node:timers/promises";
import type { ConsoleTarget } from "../approval/console_link.ts";
import { randomId } from "../base/digest.ts";
import type { Runtime } from "../gate/runtime.ts";
import { GROUP_LOADERS, toolsOf } from "../tools/catalogue.ts";
import { LINK_MINUTES } from "./access.ts";
import { activityEndpoints } from "./activity.ts";
import { approvalEndpoints } from "./approvals.ts";
import { ConsoleContext } from "./context.ts";
import { formEndpoints } from "./forms.ts";
import { historyEndpoints } from "./history.ts";
import { Launcher } from "./launcher.ts";
import { buildPage } from "./page_build.ts";
import type { Route } from "./protocol.ts";
import { ConsoleServer } from "./server.ts";
import { settingsEndpoints } from "./settings.ts";

const START: Route = { view: "approvals" };

/** One running console. */
export class WebConsole {
  readonly #launcher: Launcher;

  private constructor(private readonly context: ConsoleContext, private readonly server: ConsoleServer) {
    this.#launcher = new Launcher(server, context.runtime);
  }

  static async start(runtime: Runtime, port = 0): Promise<WebConsole> {
    const page = await buildPage();
    // The page calls only undo, which the person can use even when the history group is off for agents.
    runtime.tools = toolsOf([(await GROUP_LOADERS.history()).group]);
    const context = new ConsoleContext(runtime);
    const endpoints = {
      ...approvalEndpoints(context),
      ...historyEndpoints(context),
      ...activityEndpoints(context),
      ...settingsEndpoints(context),
      ...formEndpoints(context),
    };
    return new WebConsole(context, new ConsoleServer(page, endpoints, port));
  }

  /** Resolves once the console has been idle for so long that every link has expired. */
  async abandoned(): Promise<void> {
    const left = () => this.server.lastUsedAt + LINK_MINUTES * 60_000 - Date.now();
    while (left() > 0) await delay(left());
  }

  link(): string {
    return this.server.link(START);
  }

  /** Opens the person's browser. */
  async show(target?: ConsoleTarget): Promise<void> {
    if (target && "secret" in target) this.context.secrets.set(randomId("secret"), target.secret);
    await this.#launcher.open(routeTo(target));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#launcher.close();
    await this.server.close();
  }
}

function routeTo(target: ConsoleTarget | undefined): Route {
  if (target === undefined || "secret" in target) return START;
  return "ticket" in target ? { view: "approvals", ...target } : { view: "settings", ...target };
}
