import { randomId } from "../../base/digest.ts";
import { Failure } from "../../base/failure.ts";
import { afterSeconds } from "../../base/timers.ts";
import type { Call } from "../../gate/call.ts";
import { Effect } from "../../gate/effect.ts";
import type { Connection } from "./dial.ts";
import type { OfferedKey } from "./host_keys.ts";
import type { Client } from "./ssh2.d.ts";

/** OpenSSH allows ten on a connection, and ending a command can take a second one. */
const MAX_CHANNELS = 5;

export interface Destination {
  readonly principal: string;
  /** As the caller named it. */
  readonly host: string;
  /** `user@hostname:port`, and the same for each jump host. */
  readonly label: string;
  /** The name, the label and a digest of every option on the route. Sessions and approvals hold for it alone. */
  readonly id: string;
}

/** One connection, which every command and transfer to its host shares. */
export class Session {
  readonly id = randomId("ssh");
  /** Why it is closed, once it is. */
  #ended: string | undefined;
  /** One listener for each running command or transfer. */
  readonly #onEnd = new Set<() => void>();
  readonly #waiting: (() => void)[] = [];
  #idleTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    readonly to: Destination,
    private readonly connection: Connection,
    private readonly idleSeconds: number,
  ) {
    void connection.closed.then((reason) => this.close(`dropped (${reason})`));
    this.#restartIdleTimer();
  }

  get isOpen(): boolean {
    return this.#ended === undefined;
  }

  /** If so, its shell is cmd or PowerShell, and a command cannot be parsed as POSIX. */
  get isWindows(): boolean {
    return /windows|winsshd|flowssh/i.test(this.connection.client._remoteVer);
  }

  /** What to tell a caller who finds it closed. */
  get failure(): Failure {
    return new Failure("system", `The connection to ${this.to.host} ${this.#ended}. Call ssh_connect again.`);
  }

  /** Runs `work`, which may open one channel. If the connection ends first, that is the failure. */
  async use<T>(work: (client: Client) => Promise<T>): Promise<T> {
    while (this.#onEnd.size >= MAX_CHANNELS) await new Promise<void>((wake) => this.#waiting.push(wake));
    if (!this.isOpen) throw this.failure;
    const { promise: ended, reject } = Promise.withResolvers<never>();
    const onEnd = () => reject(this.failure);
    this.#onEnd.add(onEnd);
    clearTimeout(this.#idleTimer);
    try {
      return await Promise.race([ended, work(this.connection.client)]);
    } finally {
      this.#onEnd.delete(onEnd);
      for (const wake of this.#waiting.splice(0)) wake();
      this.#restartIdleTimer();
    }
  }

  /** `reason` completes "The connection to the host …". */
  close(reason: string): void {
    this.#ended ??= reason;
    clearTimeout(this.#idleTimer);
    this.#onEnd.forEach((listener) => listener());
    this.connection.close();
  }

  #restartIdleTimer(): void {
    if (!this.isOpen || this.#onEnd.size > 0) return;
    const close = () => this.close(`was closed after ${this.idleSeconds} s without use`);
    this.#idleTimer = afterSeconds(this.idleSeconds, close);
  }
}

/** A service: this server's connections. */
export class Sessions {
  /** By destination, the unknown key from the last attempt. The next attempt asks the person about it. */
  readonly offeredKeys = new Map<string, OfferedKey>();
  readonly #sessions = new Map<string, Session>();

  get openCount(): number {
    return [...this.#sessions.values()].filter(({ isOpen }) => isOpen).length;
  }

  openTo({ principal, id }: Destination): Session | undefined {
    return this.of(principal).find(({ to, isOpen }) => isOpen && to.id === id);
  }

  of(principal: string): Session[] {
    return [...this.#sessions.values()].filter(({ to }) => to.principal === principal);
  }

  /** Takes the place of any closed session to the same host. */
  add(session: Session): void {
    for (const { id, to } of this.of(session.to.principal)) {
      if (to.id === session.to.id) this.#sessions.delete(id);
    }
    this.#sessions.set(session.id, session);
  }

  remove(session: Session): void {
    session.close("was closed");
    this.#sessions.delete(session.id);
  }

  close(): void {
    this.#sessions.forEach((session) => this.remove(session));
  }
}

export function sessionNamed(id: string, { server, caller }: Call): Session {
  const session = server.service(Sessions).of(caller.principal).find((session) => session.id === id);
  if (session === undefined) throw new Failure("input", `There is no SSH session ${id}. Call ssh_connect.`);
  return session;
}

/** The effect of using a session, which must be the caller's own and still open. */
export function reaches(id: string): Effect<Session> {
  return new Effect("remote", (call) => {
    const session = sessionNamed(id, call);
    if (!session.isOpen) throw session.failure;
    return session;
  });
}
