import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Decision } from "../../approval/request.ts";
import type { GrantView, Live, TicketSummary } from "../protocol.ts";
import { GrantCard, GrantReview } from "./grant.tsx";
import { useListKeys } from "./keyboard.ts";
import { Item, OperationTag, ViewHeader } from "./parts.tsx";
import { SubjectLines } from "./paths.tsx";
import { Ended, Request } from "./request.tsx";
import { timeLeft, Untrusted } from "./text.tsx";
import { Welcome } from "./welcome.tsx";

const ANSWERED: Readonly<Record<Decision, string>> = {
  once: "Approved once",
  session: "Approved for the session",
  deny: "Denied",
};

interface Answered {
  readonly ticket: TicketSummary;
  readonly decision: Decision;
  /** The requests that were open then. A later one could be taken for the one that was answered. */
  readonly beside: readonly string[];
}

interface Props {
  readonly live: Live;
  /** The ticket that the link was for. */
  readonly wanted: string | undefined;
  refresh(): void;
}

/** By id, everything that has been among `items` since this view was opened. */
function useSeen<T extends { readonly id: string }>(items: readonly T[]): ReadonlyMap<string, T> {
  const { current: seen } = useRef(new Map<string, T>());
  for (const item of items) seen.set(item.id, item);
  return seen;
}

export function Approvals({ live, wanted, refresh }: Props): VNode {
  const [chosen, choose] = useState(wanted);
  const [answered, setAnswered] = useState<Answered>();
  const tickets = live.tickets.filter(({ id }) => id !== answered?.ticket.id);
  if (answered && tickets.some(({ id }) => !answered.beside.includes(id))) setAnswered(undefined);
  const waiting = tickets.filter(({ covered }) => !covered);
  const covered = tickets.filter(({ covered }) => covered);
  const seenTickets = useSeen(tickets);
  const grants = [...useSeen<GrantView>(live.grants).values()]
    .map((grant) => ({ ...grant, ended: !live.grants.some(({ id }) => id === grant.id) }));
  // Until the next poll, it is not known which of the others an answer for the session has covered.
  const settling = tickets.length < live.tickets.length;
  // A request on show stays chosen, even once it has ended. Only the person moves on from it.
  if (chosen === undefined && waiting[0] && !settling) choose(waiting[0].id);
  const shown = chosen ??
    (settling ? undefined : waiting[0]?.id ?? grants.findLast(({ ended }) => !ended)?.id);
  const ticket = tickets.find(({ id }) => id === shown);
  const grant = grants.find(({ id }) => id === shown);
  useListKeys([...waiting, ...covered, ...grants].map(({ id }) => id), shown, choose);

  const onAnswer = (ticket: TicketSummary, decision: Decision) => {
    setAnswered({ ticket, decision, beside: tickets.map(({ id }) => id) });
    choose(undefined);
    refresh();
  };
  const item = (each: TicketSummary) => (
    <Item
      key={each.id}
      current={each === ticket}
      tabStop={each === (ticket ?? tickets[0])}
      onClick={() => choose(each.id)}
    >
      <SubjectLines {...each} />
      {each.excerpt && (
        <code>
          <Untrusted text={each.excerpt} />
        </code>
      )}
      <span class="meta">
        <OperationTag operation={each.operation} /> {each.tool} <time>{timeLeft(each.expiresAt)}</time>
      </span>
    </Item>
  );
  return (
    <div class="split">
      <div class="list">
        <ViewHeader title="Approvals">Nothing changes until you say so.</ViewHeader>
        <h2 class="label">Waiting</h2>
        {waiting.length === 0 && <p class="none">No requests.</p>}
        {waiting.map(item)}
        {covered.length > 0 && <h2 class="label">Covered by a grant</h2>}
        {covered.map(item)}
        <h2 class="label">Grants</h2>
        {grants.map((each) => (
          <GrantCard
            key={each.id}
            grant={each}
            current={each === grant}
            choose={() => choose(each.id)}
            refresh={refresh}
          />
        ))}
        {live.grants.length === 0 && (
          <p class="none" role="status">None is active. Every change asks first.</p>
        )}
        {answered && <LastAnswer {...answered} />}
      </div>
      <section class="detail">
        {ticket
          ? <Request key={shown} ticket={ticket} onAnswer={(decision) => onAnswer(ticket, decision)} />
          : grant
          ? (
            <GrantReview
              key={shown}
              grant={grant}
              revision={live.lastCall}
              stay={() => choose(shown)}
              refresh={refresh}
            />
          )
          : shown
          ? (
            <Ended
              key={shown}
              id={shown}
              title={seenTickets.get(shown)?.title}
              waiting={waiting.length}
              moveOn={() => choose(undefined)}
            />
          )
          : !settling && <Welcome live={live} />}
      </section>
    </div>
  );
}

function LastAnswer({ ticket, decision }: Answered): VNode {
  return (
    <>
      <h2 class="label">Your last answer</h2>
      <div class="answered" role="status">
        <span class={`tag ${decision === "deny" ? "bad" : "good"}`}>{ANSWERED[decision]}</span>
        <SubjectLines {...ticket} />
        {decision !== "deny" && <p class="meta">If the agent has stopped, tell it to try again.</p>}
      </div>
    </>
  );
}
