import type { ConsoleTarget } from "../approval/console_link.ts";
import type { Overrides } from "../config/settings.ts";
import { randomId } from "../platform/digest.ts";
import { LINK_MINUTES } from "./access.ts";
import { activityEndpoints } from "./activity.ts";
import { approvalEndpoints } from "./approvals.ts";
import { Desk } from "./desk.ts";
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

  private constructor(private readonly desk: Desk, private readonly server: ConsoleServer) {
    this.#launcher = new Launcher(server, desk.runtime.settings);
  }

  static async start(overrides: Overrides, port = 0): Promise<WebConsole> {
    const page = await buildPage();
    const desk = await Desk.open(overrides);
    const endpoints = {
      ...approvalEndpoints(desk),
      ...historyEndpoints(desk),
      ...activityEndpoints(desk),
      ...settingsEndpoints(desk),
      ...formEndpoints(desk),
    };
    try {
      return new WebConsole(desk, new ConsoleServer(page, endpoints, port));
    } catch (error) {
      await desk.runtime.close();
      throw error;
    }
  }

  /** No page has been open, and no link made, for so long that nobody can be about to come in. */
  get abandoned(): boolean {
    return Date.now() - this.server.lastUsedAt > LINK_MINUTES * 60_000;
  }

  link(): string {
    return this.server.link(START);
  }

  /** Opens the person's browser. */
  async show(target?: ConsoleTarget): Promise<void> {
    if (target && "secret" in target) this.desk.secrets.set(randomId("secret"), target.secret);
    await this.#launcher.open(routeTo(target));
  }

  async close(): Promise<void> {
    this.#launcher.close();
    await this.server.close();
    await this.desk.runtime.close();
  }
}

function routeTo(target: ConsoleTarget | undefined): Route {
  if (target === undefined || "secret" in target) return START;
  return "ticket" in target ? { view: "approvals", ...target } : { view: "settings", ...target };
}
