import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Decision, Operation } from "../../approval/request.ts";
import { visibleLine } from "../../base/wording.ts";
import type { GrantView, Live, TicketSummary } from "../protocol.ts";
import { ask } from "./client.ts";
import { useAction, useAnswer, useKeys, useListKeys } from "./hooks.ts";
import { Button, Empty, Notice, ViewHeader } from "./parts.tsx";
import { PreviewBody } from "./preview.tsx";
import { timeLeft, Untrusted } from "./text.tsx";

const CALM_MS = 700;

const OPERATIONS: Readonly<Record<Operation, string>> = {
  write: "Write",
  delete: "Delete",
  execute: "Command",
  connect: "Connect",
  remote: "Remote",
  delegate: "Delegate",
};

const ANSWERED: Readonly<Record<Decision, string>> = {
  once: "Approved once",
  session: "Approved for the session",
  deny: "Denied",
};

interface Props {
  readonly live: Live;
  /** The ticket that the link was for. */
  readonly wanted: string | undefined;
  refresh(): void;
}

export function Approvals({ live: { tickets: polled, grants }, wanted, refresh }: Props): VNode {
  const [chosen, choose] = useState(wanted);
  const [answered, setAnswered] = useState<{ id: string; text: string }>();
  const tickets = polled.filter(({ id }) => id !== answered?.id);
  const ticket = tickets.find(({ id }) => id === chosen) ?? tickets[0];
  const missed = wanted !== undefined && answered === undefined && !tickets.some(({ id }) => id === wanted);
  useListKeys(tickets.map(({ id }) => id), ticket?.id, choose);
  const onAnswer = ({ id, title }: TicketSummary, decision: Decision) => {
    const next = decision === "deny" ? "" : ". If the agent has stopped, tell it to try again.";
    setAnswered({ id, text: `${ANSWERED[decision]}: ${visibleLine(title)}${next}` });
    refresh();
  };
  return (
    <div class="split">
      <div class="list">
        <ViewHeader title="Approvals">Nothing changes until you say so.</ViewHeader>
        <h2 class="label">Waiting</h2>
        {tickets.length === 0 && <p class="none">No requests.</p>}
        {tickets.map(({ id, title, excerpt, operation, tool, expiresAt }) => (
          <button
            key={id}
            type="button"
            class="item"
            aria-current={id === ticket?.id}
            onClick={() => choose(id)}
          >
            <strong>
              <Untrusted text={title} />
            </strong>
            {excerpt && (
              <code>
                <Untrusted text={excerpt} />
              </code>
            )}
            <span class="meta">
              <OperationTag operation={operation} /> {tool} <time>{timeLeft(expiresAt)}</time>
            </span>
          </button>
        ))}
        <h2 class="label">Active grants</h2>
        {grants.length === 0 && <p class="none">None. Every change asks first.</p>}
        {grants.map((grant) => <Grant key={grant.id} grant={grant} refresh={refresh} />)}
      </div>
      <section class="detail">
        <Notice
          tone="warning"
          text={missed ? "The request that you opened has been answered, or has expired." : ""}
        />
        <Notice key={answered?.id} tone="good" text={answered?.text} />
        {ticket
          ? <Request key={ticket.id} ticket={ticket} onAnswer={(decision) => onAnswer(ticket, decision)} />
          : (
            <Empty icon="approvals" title="Nothing is waiting for you">
              When an agent wants to change a file or run a command, you see exactly what, here.
            </Empty>
          )}
      </section>
    </div>
  );
}

function OperationTag({ operation }: { operation: Operation }): VNode {
  return <span class={`tag ${operation}`}>{OPERATIONS[operation]}</span>;
}

function Request({ ticket, onAnswer }: { ticket: TicketSummary; onAnswer(decision: Decision): void }): VNode {
  const { data: request, problem } = useAnswer("ticket", { id: ticket.id });
  const action = useAction();
  const calm = useCalm(request !== undefined);
  const ready = calm.current && !action.busy;
  const answer = (decision: Decision) => () =>
    calm.current &&
    action.run(() => ask("decide", { id: ticket.id, decision }).then(() => onAnswer(decision)));
  useKeys({ o: answer("once"), s: request?.session && answer("session"), d: answer("deny") });
  return (
    <article>
      <header>
        <h2>
          <Untrusted text={ticket.title} />
        </h2>
        <p class="meta">
          <OperationTag operation={ticket.operation} /> {ticket.tool} · <Untrusted text={ticket.asker} /> ·
          {" "}
          {ticket.id}
        </p>
      </header>
      <div class="scroll" tabIndex={0} role="region" aria-label="What would happen">
        {request && <PreviewBody {...request.preview} />}
      </div>
      <Notice tone="error" text={action.problem ?? problem} />
      <footer>
        <Button kind="primary" shortcut="o" disabled={!ready} onClick={answer("once")}>Approve once</Button>
        {request?.session && (
          <Button shortcut="s" disabled={!ready} onClick={answer("session")}>Approve for session</Button>
        )}
        <Button kind="danger" shortcut="d" disabled={!ready} onClick={answer("deny")}>Deny</Button>
        {request?.session && (
          <p>
            A session allows <Untrusted text={request.session.label} /> for {request.sessionMinutes} minutes.
          </p>
        )}
      </footer>
    </article>
  );
}

/**
 * A request can be answered once it has been on show for a moment, in which the window did not come to the
 * front and nothing was typed. So a click or key that was meant for the request before, or for another
 * window, is lost. The answer is a ref because two keys can come between two renders.
 */
function useCalm(shown: boolean): { readonly current: boolean } {
  const calm = useRef(false);
  const [, render] = useState(false);
  useLayoutEffect(() => {
    if (!shown) return;
    let timer: number | undefined;
    const set = (value: boolean) => render(calm.current = value);
    const disturb = () => {
      set(false);
      clearTimeout(timer);
      timer = setTimeout(set, CALM_MS, true);
    };
    const onKey = ({ key }: KeyboardEvent) => /^\S$/u.test(key) && disturb();
    disturb();
    addEventListener("focus", disturb);
    addEventListener("keydown", onKey);
    return () => {
      clearTimeout(timer);
      removeEventListener("focus", disturb);
      removeEventListener("keydown", onKey);
    };
  }, [shown]);
  return calm;
}

function Grant({ grant, refresh }: { grant: GrantView; refresh(): void }): VNode {
  const action = useAction();
  return (
    <div class="grant">
      <strong>
        <Untrusted text={[grant.subject, grant.folder].filter(Boolean).join(" in ")} />
      </strong>
      <span class="meta" title={grant.holder}>
        <OperationTag operation={grant.operation} /> {timeLeft(grant.expiresAt)}
        <Button
          disabled={action.busy}
          onClick={() => action.run(() => ask("revoke", { id: grant.id }).then(refresh))}
        >
          Revoke
        </Button>
      </span>
      <Notice tone="error" text={action.problem} />
    </div>
  );
}
