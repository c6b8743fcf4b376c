import { setTimeout as delay } from "node:timers/promises";
import type { Settings } from "../config/settings.ts";
import { canShowDialog, type Dialog, showDialog } from "../platform/dialog.ts";
import { PathPolicy } from "../policy/paths.ts";
import { RateLimiter } from "../policy/rate_limit.ts";
import type { Codes } from "./codes.ts";
import type { ConsoleLink } from "./console_link.ts";
import { DIALOG_ROOM, meaningOf, renderDiffs, renderPreview } from "./render.ts";
import { type Decision, decisionsFor, type Level } from "./request.ts";
import type { Ticket, Tickets } from "./tickets.ts";

/** An agent must not be able to bury the person in windows until one is clicked by mistake. */
const MAX_OPEN = 4;
const MAX_PER_MINUTE = 20;
const POLL_MS = 200;
const BUTTONS: Readonly<Record<Decision, string>> = {
  once: "Allow once",
  session: "Allow for session",
  deny: "Deny",
};
const CONSOLE_BUTTON = "Review in browser";

function dialogFor(
  { id, request }: Ticket,
  codes: Record<Level, string>,
  extraButtons: readonly string[],
): Dialog {
  const levels = decisionsFor(request).filter((decision) => decision !== "deny");
  const meanings = levels.map((level) => `${BUTTONS[level]}: ${meaningOf(level, request)}.`);
  const spoken = levels.map((level) => `${codes[level]} (${level === "once" ? "single" : level})`).join(
    " or ",
  );
  const { diffs = [], ...summary } = request.preview;
  return {
    title: `personal-mcp: allow ${request.tool}?`,
    text: [renderPreview(summary, DIALOG_ROOM), meanings.join("\n"), renderDiffs(diffs, DIALOG_ROOM)].filter(
      Boolean,
    ).join("\n\n"),
    privateText: `Instead of clicking, you can tell the agent a code for ${id}:\n${spoken}`,
    safeButton: BUTTONS.deny,
    otherButtons: [...levels.map((level) => BUTTONS[level]), ...extraButtons],
  };
}

/** The native-dialog channel. A dialog outlives the call that opened it, until its ticket is settled. */
export class Dialogs {
  readonly #open = new Map<string, { closed: Promise<void>; closer: AbortController }>();
  readonly #rate = new RateLimiter();

  constructor(
    private readonly tickets: Tickets,
    private readonly codes: Codes,
    private readonly link: ConsoleLink,
  ) {}

  isOpen(ticketId: string): boolean {
    return this.#open.has(ticketId);
  }

  /** Opens a request beside a client's form, in whatever the desktop has. Says where, if anywhere. */
  showBeside(ticket: Ticket, settings: Settings): "dialog" | "console" | undefined {
    const { channels } = settings.config.approval;
    if (!channels.includes("dialog")) return undefined;
    if (canShowDialog(settings.host)) {
      this.show(ticket, settings);
      return this.isOpen(ticket.id) ? "dialog" : undefined;
    }
    if (!channels.includes("terminal") || !this.link.available) return undefined;
    if (this.#rate.take("console", MAX_OPEN) > 0) return undefined;
    this.link.open({ ticket: ticket.id }).catch(() => {});
    return "console";
  }

  /** Does nothing if the ticket is showing already, or too many dialogs have been. */
  show(ticket: Ticket, settings: Settings): void {
    if (
      this.isOpen(ticket.id) || this.#open.size >= MAX_OPEN || this.#rate.take("dialog", MAX_PER_MINUTE) > 0
    ) return;
    const closer = new AbortController();
    const closed = this.#run(ticket, settings, closer).finally(() => this.#open.delete(ticket.id));
    this.#open.set(ticket.id, { closed, closer });
  }

  /** Returns when the ticket has no dialog any more, the time is up or `signal` aborts. */
  async waitFor(ticketId: string, seconds: number, signal: AbortSignal): Promise<void> {
    const done = new AbortController();
    const timeUp = delay(seconds * 1000, undefined, { signal: AbortSignal.any([signal, done.signal]) }).catch(
      () => {},
    );
    await Promise.race([this.#open.get(ticketId)?.closed, timeUp]);
    done.abort();
  }

  async close(): Promise<void> {
    const dialogs = [...this.#open.values()];
    for (const { closer } of dialogs) closer.abort();
    await Promise.all(dialogs.map(({ closed }) => closed));
  }

  async #run(ticket: Ticket, settings: Settings, closer: AbortController): Promise<void> {
    // The answer may also come from a terminal or the console, which are other processes.
    const watch = setInterval(() => this.tickets.isOpen(ticket.id) || closer.abort(), POLL_MS);
    try {
      const codes = this.codes.issue(ticket.id, ticket.expires_at);
      const hasConsole = this.link.available && settings.config.approval.channels.includes("terminal");
      const show = (extraButtons: string[]) =>
        showDialog(
          dialogFor(ticket, codes, extraButtons),
          settings.host,
          closer.signal,
          new PathPolicy(settings.pathRules),
        );
      let pressed = await show(hasConsole ? [CONSOLE_BUTTON] : []);
      if (pressed === CONSOLE_BUTTON) {
        // The call goes on waiting, so that a click on the page finishes it too.
        const settled = new Promise<undefined>((resolve) =>
          closer.signal.addEventListener("abort", () => resolve(undefined))
        );
        pressed = await this.link.open({ ticket: ticket.id }).then(() => settled, () => show([]));
      }
      const decision = decisionsFor(ticket.request).find((choice) => BUTTONS[choice] === pressed);
      if (decision !== undefined) this.tickets.decide(ticket.id, decision, "dialog");
    } finally {
      clearInterval(watch);
    }
  }
}
