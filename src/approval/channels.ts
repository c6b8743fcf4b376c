/** Gets a ticket in front of the person, and takes the answers that come back through the caller. */
import type { AskingCall } from "./caller.ts";
import { Codes } from "./codes.ts";
import { ConsoleLink } from "./console_link.ts";
import { Dialogs } from "./dialogs.ts";
import type { ApprovalHost } from "./host.ts";
import type { ApprovalRequest } from "./request.ts";
import { type Ticket, Tickets } from "./tickets.ts";

/** A question for the caller to put to the person. The token comes back with the answer, and works once. */
export interface Question {
  readonly token: string;
  readonly request: ApprovalRequest;
}

export interface Asked {
  readonly ticket: Ticket;
  /** Identifies the tool and its arguments. */
  readonly callKey: string;
  /** Which question of its call this is, from 1. */
  readonly round: number;
}

export interface AskOptions {
  /** The client has had this ticket and gave no answer. */
  readonly skipClient: boolean;
  /** Whether there is time to wait for a click. */
  readonly wait: boolean;
}

export class Channels {
  readonly codes = new Codes();
  readonly dialogs: Dialogs;
  readonly #tickets: Tickets;
  readonly #out = new Map<string, Asked>();

  constructor(private readonly host: ApprovalHost) {
    this.#tickets = new Tickets(host.store);
    this.dialogs = new Dialogs(this.#tickets, this.codes, host.service(ConsoleLink));
  }

  /** Tries the channels in order. Unless it returns a question, look at the ticket to see what came of it. */
  async ask(call: AskingCall, asked: Asked, { skipClient, wait }: AskOptions): Promise<Question | undefined> {
    const { caller, config: { approval } } = call;
    const { id } = asked.ticket;
    for (const channel of caller.channel !== undefined && caller.canAsk ? ["client"] : approval.channels) {
      if (channel === "terminal") break;
      if (channel === "client" && caller.canAsk && !skipClient) return this.#question(asked);
      if (channel === "dialog") this.dialogs.show(asked.ticket, this.host.settings);
      if (wait) await this.dialogs.waitFor(id, approval.dialog_wait_seconds, call.signal);
      if (this.dialogs.isOpen(id) || !this.#tickets.isOpen(id)) break;
    }
    return undefined;
  }

  /** Whether a call carries the answer to a question that is still out. */
  awaits({ caller: { answer } }: AskingCall): boolean {
    return answer !== undefined && this.#out.has(answer.token);
  }

  /** Records the answer that a call carries, if we really asked this caller about this very call. */
  takeAnswer({ caller }: AskingCall, callKey: string): Asked | undefined {
    const { answer, principal, canAsk, channel } = caller;
    if (answer === undefined) return undefined;
    const asked = this.#out.get(answer.token);
    this.#out.delete(answer.token);
    if (!canAsk || asked?.ticket.principal !== principal || asked.callKey !== callKey) return undefined;
    if (answer.decision) this.#tickets.decide(asked.ticket.id, answer.decision, channel ?? "client");
    return asked;
  }

  close(): Promise<void> {
    return this.dialogs.close();
  }

  #question(asked: Asked): Question {
    for (const [token, { ticket }] of this.#out) if (ticket.expires_at < Date.now()) this.#out.delete(token);
    const token = crypto.randomUUID();
    this.#out.set(token, asked);
    return { token, request: asked.ticket.request };
  }
}
