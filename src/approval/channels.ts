/** Gets a ticket in front of the person, and takes the answers that come back through the caller. */
import type { Answer, AskingCall, Caller } from "./caller.ts";
import { Codes } from "./codes.ts";
import { ConsoleLink } from "./console_link.ts";
import { Dialogs } from "./dialogs.ts";
import type { ApprovalHost } from "./host.ts";
import type { ApprovalRequest } from "./request.ts";
import { denial, expiry } from "./ticket_reply.ts";
import { type Ticket, Tickets } from "./tickets.ts";

/** A form that is closed sooner was not read. A host that we have not seen gets more benefit of the doubt. */
const HUMAN_MS = { familiar: 400, other: 2000 };
/** How long a client that has never answered a form has this one to itself, as a share of the dialog's wait. */
const HEAD_START = 1 / 3;
const MIN_HEAD_START_MS = 5000;
/** After leaving a form unanswered, such a client is passed over for this long. */
const PASSED_OVER_MS = 10 * 60_000;
/** A form may stay on screen long after its ticket has expired. */
const MAX_QUESTIONS_KEPT = 200;

/** A question for the caller to put to the person. The token comes back with the answer, and works once. */
export interface Question {
  readonly token: string;
  readonly request: ApprovalRequest;
  /** Where it was opened as well, because the caller's form cannot show all of it. */
  readonly beside?: "dialog" | "console";
  /** Whether an answer can still count. It may have been given elsewhere. */
  isOpen(): boolean;
  /** For an answer that comes after its call has returned. */
  answerLate(answer: Answer): void;
}

export interface Asked {
  readonly ticket: Ticket;
  /** Identifies the tool and its arguments. */
  readonly callKey: string;
  /** Which question of its call this is, from 1. */
  readonly round: number;
}

interface Out extends Asked {
  readonly at: number;
  readonly familiar: boolean;
  readonly timer?: ReturnType<typeof setTimeout>;
}

export interface AskOptions {
  /** The client has had this ticket and gave no answer. */
  readonly skipClient: boolean;
  /** How long the call can wait for a click. */
  readonly waitMs: number;
}

export class Channels {
  readonly codes = new Codes();
  readonly dialogs: Dialogs;
  readonly #tickets: Tickets;
  readonly #out = new Map<string, Out>();
  /** The principals whose client has answered a form. Some clients declare forms, and never show or answer one. */
  readonly #answering = new Set<string>();
  readonly #silentSince = new Map<string, number>();

  constructor(private readonly host: ApprovalHost) {
    this.#tickets = new Tickets(host.store);
    this.dialogs = new Dialogs(this.#tickets, this.codes, host.service(ConsoleLink));
  }

  /** Tries the channels in order. Unless it returns a question, look at the ticket to see what came of it. */
  async ask(
    call: AskingCall,
    asked: Asked,
    { skipClient, waitMs }: AskOptions,
  ): Promise<Question | undefined> {
    const { caller, config: { approval } } = call;
    const { id } = asked.ticket;
    for (const channel of caller.channel !== undefined && caller.canAsk ? ["client"] : approval.channels) {
      if (channel === "terminal") break;
      if (channel === "client" && caller.canAsk && !skipClient && !this.#isPassedOver(caller)) {
        return this.#question(caller, asked);
      }
      if (channel === "dialog") this.dialogs.show(asked.ticket, this.host.settings);
      if (waitMs > 0 && this.dialogs.isOpen(id)) {
        caller.progress?.("Waiting for your answer in the personal-mcp dialog on your desktop");
        await this.dialogs.waitFor(id, waitMs / 1000, call.signal);
        caller.progress?.("Working");
      }
      if (this.dialogs.isOpen(id) || !this.#tickets.isOpen(id)) break;
    }
    return undefined;
  }

  /** Whether a call carries the answer to a question that is still out. */
  awaits({ caller: { answer } }: AskingCall): boolean {
    return answer !== undefined && this.#out.has(answer.token);
  }

  /** How long a call may wait for its form, if the client may be one that never answers. */
  formPatienceMs(principal: string): number | undefined {
    if (this.#answering.has(principal)) return undefined;
    return Math.max(this.host.settings.config.approval.dialog_wait_seconds * 1000, 2 * MIN_HEAD_START_MS);
  }

  /**
   * Records the answer that a call carries, if we really asked this caller about this very call. `dismissed`
   * says that the person put the form away, and so wants no other prompt.
   */
  takeAnswer({ caller }: AskingCall, callKey: string): Asked & { dismissed: boolean } | undefined {
    const { answer, principal, canAsk, channel } = caller;
    if (answer === undefined) return undefined;
    const asked = this.#out.get(answer.token);
    this.#forget(answer.token);
    if (!canAsk || asked?.ticket.principal !== principal || asked.callKey !== callKey) return undefined;
    const { ticket } = asked;
    const wasOpen = this.#tickets.isOpen(ticket.id);
    const { decision, closed } = this.#record(asked, answer, channel);
    if (!wasOpen && decision === "deny") {
      // The last word counts, also after a click in the dialog beside the form.
      this.#tickets.revoke(ticket.id);
      throw denial(ticket);
    }
    if (!wasOpen && (this.#tickets.get(ticket.id)?.status ?? "pending") === "pending") throw expiry(ticket);
    return { ...asked, dismissed: closed === "cancel" };
  }

  close(): Promise<void> {
    for (const token of this.#out.keys()) this.#forget(token);
    return this.dialogs.close();
  }

  /** Returns what the person did. A form that the host closed by itself is no act of theirs. */
  #record({ ticket, at, familiar }: Out, answer: Answer, channel?: Caller["channel"]): Omit<Answer, "token"> {
    const wasShown = Date.now() - at >= HUMAN_MS[familiar ? "familiar" : "other"];
    const closed = wasShown ? answer.closed : undefined;
    const decision = closed === "decline" ? "deny" : answer.decision;
    if (answer.decision ?? answer.closed) this.#answering.add(ticket.principal);
    if (decision) this.#tickets.decide(ticket.id, decision, channel ?? "client");
    return { decision, closed };
  }

  #wasSilent({ principal }: Caller): boolean {
    const since = this.#silentSince.get(principal);
    return since !== undefined && !this.#answering.has(principal) && Date.now() - since < PASSED_OVER_MS;
  }

  /** A familiar host is always asked: there, silence more likely means that the person was away. */
  #isPassedOver(caller: Caller): boolean {
    return caller.form?.familiar === false && this.#wasSilent(caller);
  }

  #forget(token: string): void {
    clearTimeout(this.#out.get(token)?.timer);
    this.#out.delete(token);
  }

  #question(caller: Caller, asked: Asked): Question {
    const { form, principal } = caller;
    const { ticket } = asked;
    const isOpen = () => this.#tickets.isOpen(ticket.id);
    const showBeside = () => this.dialogs.showBeside(ticket, this.host.settings);
    const beside = form && (this.#wasSilent(caller) || !form.showsAll(ticket.request))
      ? showBeside()
      : undefined;
    const patience = form && this.formPatienceMs(principal);
    const timer = patience === undefined ? undefined : setTimeout(() => {
      if (!isOpen()) return;
      this.#silentSince.set(principal, Date.now());
      if (!beside) showBeside();
    }, Math.max(MIN_HEAD_START_MS, patience * HEAD_START));

    const [oldest] = this.#out.keys();
    if (oldest && this.#out.size >= MAX_QUESTIONS_KEPT) this.#forget(oldest);
    const token = crypto.randomUUID();
    const out = { ...asked, at: Date.now(), familiar: form?.familiar ?? false, timer };
    this.#out.set(token, out);
    return {
      token,
      request: ticket.request,
      beside,
      isOpen,
      answerLate: (answer) => void this.#record(out, answer),
    };
  }
}
