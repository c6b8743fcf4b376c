import type { Command } from "commander";
import { Tickets } from "../approval/tickets.ts";
import { Failure } from "../base/failure.ts";
import { counted } from "../base/wording.ts";
import { Store } from "../store/store.ts";
import { settingsOf } from "./options.ts";
import { askAtTerminal, atTerminal } from "./terminal.ts";

async function review(tickets: Tickets, id: string | undefined): Promise<void> {
  const pending = tickets.pending().filter((ticket) => id === undefined || ticket.id === id);
  if (id !== undefined && pending.length === 0) {
    throw new Failure("input", `${id} is not pending; it may have expired.`);
  }
  console.error(
    pending.length ? `${counted(pending.length, "request")} waiting.` : "No pending permission requests.",
  );
  for (const ticket of pending) {
    console.error(`\n== ${ticket.id}: ${ticket.request.tool} ==`);
    const decision = await askAtTerminal(ticket.request);
    if (decision === undefined) console.error("Left pending.");
    else if (!tickets.decide(ticket.id, decision, "terminal")) {
      console.error("Too late: it expired or was answered.");
    } else console.error(decision === "deny" ? "Denied." : "Approved. Tell the agent to repeat its call.");
  }
}

export function define(command: Command): void {
  command.description("answer the pending requests of all running servers, with their diffs")
    .argument("[ticket]", "only this ticket")
    .action(async (id?: string) => {
      const { config, locations } = settingsOf(command);
      if (!config.approval.channels.includes("terminal")) {
        throw new Failure(
          "config",
          `Approving here is off. Add "terminal" to approval.channels in ${locations.configFile}.`,
        );
      }
      if (!atTerminal()) {
        throw new Failure("refused", "approve needs a person at a terminal, not a pipe or a script.");
      }
      const store = new Store(locations);
      await review(new Tickets(store), id).finally(() => store.close());
    });
}
