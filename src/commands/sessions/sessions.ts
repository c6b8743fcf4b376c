/** A service: this server's terminal sessions. They end with it. */
import { Failure } from "../../base/failure.ts";
import type { Call } from "../../gate/call.ts";
import { ChildEnvironment } from "../../processes/environment.ts";
import { startingFolder } from "../folders.ts";
import { findById } from "../ids.ts";
import { findShell } from "../shells/shell.ts";
import { Session } from "./session.ts";

export class Sessions {
  #all: Session[] = [];

  async open(
    asked: { timeout?: number; shell?: string; working_dir?: string },
    call: Call,
  ): Promise<Session> {
    const { server, config, caller, paths } = call;
    const shell = findShell(asked.shell, server.settings, await server.service(ChildEnvironment).get());
    if (shell.name === "fish") throw new Failure("input", "Sessions do not support fish. Use shell: bash.");
    const { max_sessions, session_timeout_seconds } = config.shell;
    this.#all = this.#all.filter(({ closed }) => !closed);
    if (this.#all.length >= max_sessions) {
      throw new Failure("limit", `${max_sessions} sessions are open (shell.max_sessions). Close one first.`);
    }
    const session = new Session({
      shell,
      principal: caller.principal,
      folder: startingFolder(paths, asked.working_dir),
      idleSeconds: asked.timeout ?? session_timeout_seconds,
    });
    this.#all.push(session);
    return session;
  }

  of({ caller }: Call): Session[] {
    return this.#all.filter(({ principal, closed }) => principal === caller.principal && !closed);
  }

  find(id: string, call: Call): Session {
    return findById(this.of(call), id, "sh_session_list");
  }

  async close(): Promise<void> {
    await Promise.all(this.#all.map((session) => session.close()));
  }
}
