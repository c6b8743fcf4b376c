/** The middle of the pipeline, for changing tools: plan, preview, approval, apply. */
import { Approvals, type Permit } from "../approval/approvals.ts";
import { Channels, type Question } from "../approval/channels.ts";
import { renderPreview } from "../approval/render.ts";
import { ticketReply } from "../approval/ticket_reply.ts";
import type { Ticket } from "../approval/tickets.ts";
import { sha256 } from "../base/digest.ts";
import { Failure } from "../base/failure.ts";
import { KeyedMutex } from "../base/keyed_mutex.ts";
import { type Call, NotApplied } from "./call.ts";
import type { Output, Plan } from "./tool.ts";

/** How long a change keeps planning anew while other writers get there first. */
const CONFLICT_PATIENCE_MS = 20_000;
const MAX_ROUNDS = 4;
/** Hosts end a call after a minute, and the result needs a moment to reach them. */
const CALL_SECONDS = 58;
/** Work with a longer time limit than the default still starts after a click as prompt as this. */
const PROMPT_CLICK_SECONDS = 8;

export type Progress =
  | { readonly stage: "done" | "dry_run" | "pending"; readonly output: Output }
  | { readonly stage: "ask"; readonly question: Question };

export interface Change {
  readonly args: Readonly<Record<string, unknown>>;
  timeLimit(): number | undefined;
  /** Checks the effects afresh, and gives the function that plans on them. */
  prepare(): Promise<() => Plan | Promise<Plan>>;
}

interface Waiting {
  readonly ticket: Ticket;
  readonly notice?: string;
}

/** Runs one call of a changing tool until it is done or must wait for the person. */
export class ChangeRun {
  /** What allowed the change, once something has. */
  permit: Permit | undefined;
  /** The ticket that the person was last asked to answer. */
  ticketId: string | undefined;
  readonly #approvals: Approvals;
  readonly #started = Date.now();
  readonly #channels: Channels;
  /** Identifies the tool and its arguments. */
  readonly #callKey: string;
  #waitedMs: number;

  constructor(private readonly call: Call, private readonly change: Change) {
    this.#approvals = call.server.service(Approvals);
    this.#channels = call.server.service(Channels);
    this.#waitedMs = call.caller.waitedMs ?? 0;
    this.#callKey = sha256(JSON.stringify([call.tool, { ...change.args, dry_run: undefined }]));
  }

  async run(): Promise<Progress> {
    const { call } = this;
    const answered = this.#channels.takeAnswer(call, this.#callKey);
    // One wait for a dialog is all that fits in a client's time limit.
    for (let wait = true, asked = answered?.ticket;; wait = false) {
      if (asked && this.#isTooLateToStart(asked)) return this.#pending({ ticket: asked }, true);
      const next = await this.#advance();
      if ("stage" in next) return next;

      const { ticket } = next;
      this.ticketId = ticket.id;
      const skipClient = answered?.ticket.id === ticket.id;
      const round = (answered?.round ?? 0) + 1;
      if (round > MAX_ROUNDS && !skipClient) throw this.#giveUp(ticket);
      if (skipClient && answered.dismissed) return this.#pending(next);
      const since = Date.now();
      const question = await this.#channels.ask(call, { ticket, callKey: this.#callKey, round }, {
        skipClient,
        waitMs: wait ? call.config.approval.dialog_wait_seconds * 1000 - this.#waitedMs : 0,
      });
      this.#waitedMs += Date.now() - since;
      asked = ticket;
      if (question) return { stage: "ask", question };
      call.signal.throwIfAborted();
      if (this.#approvals.tickets.isOpen(ticket.id) || !wait) return this.#pending(next);
    }
  }

  /** The approval stays unspent, so the repeated call has all of its time. */
  #isTooLateToStart({ id }: Ticket): boolean {
    const limit = this.change.timeLimit();
    return limit !== undefined &&
      this.#waitedMs / 1000 > Math.max(CALL_SECONDS - limit, PROMPT_CLICK_SECONDS) &&
      this.#approvals.tickets.get(id)?.status === "approved";
  }

  /** Plans, and applies the plan if it is approved. Retries when another writer changed the target meanwhile. */
  async #advance(): Promise<Progress | Waiting> {
    const mutex = this.call.server.service(KeyedMutex);
    while (true) {
      const plan = await this.change.prepare();
      const next = await mutex.run(this.call.claimed, async () => this.#attempt(await plan()));
      if (next !== "conflict") return next;
    }
  }

  #giveUp(ticket: Ticket): Failure {
    this.#approvals.tickets.withdraw(ticket.id);
    return new Failure(
      "conflict",
      `The target changed each of the ${MAX_ROUNDS} times that the person was asked. Nothing was done. ` +
        "Stop what is writing to it first.",
    );
  }

  async #attempt(plan: Plan): Promise<Progress | Waiting | "conflict"> {
    const { approval: need, preview, notice } = plan;
    if (this.change.args.dry_run) {
      const output = plan.dryRun?.() ?? `Dry run: nothing was changed.\n${renderPreview(preview)}`;
      return { stage: "dry_run", output };
    }
    this.call.signal.throwIfAborted();
    if (need !== undefined) {
      const found = this.#approvals.permitOrTicket(this.call, { need, preview, callKey: this.#callKey });
      if ("fingerprint" in found) return { ticket: found, notice };
      this.permit = found;
    }
    try {
      return { stage: "done", output: await plan.apply() };
    } catch (error) {
      if (!(error instanceof NotApplied)) throw error;
      this.permit?.refund?.();
      this.permit = undefined;
      if (error.kind === "conflict" && Date.now() - this.#started < CONFLICT_PATIENCE_MS) return "conflict";
      throw error;
    }
  }

  #pending({ ticket, notice }: Waiting, approved = false): Progress {
    const reply = ticketReply(ticket, {
      dialogOpen: this.#channels.dialogs.isOpen(ticket.id),
      terminal: this.call.config.approval.channels.includes("terminal"),
      approved,
    });
    // The notes are about a change that was not made.
    this.call.notes.clear();
    return { stage: "pending", output: notice === undefined ? reply : `${notice}\n\n${reply}` };
  }
}
