import type { VNode } from "preact";
import type { ApprovalRequest, Decision } from "../../approval/request.ts";
import { counted } from "../../base/wording.ts";
import type { TicketSummary } from "../protocol.ts";
import { ask } from "./client.ts";
import { useAction, useAnswer } from "./hooks.ts";
import { useCalm, useKeys } from "./keyboard.ts";
import { Button, Content, Empty, Notice, OperationTag } from "./parts.tsx";
import { Title } from "./paths.tsx";
import { PreviewBody } from "./preview.tsx";
import { timeLeft, Untrusted } from "./text.tsx";

/** A longer account of what a session allows is folded, so that it leaves the diff its room. */
const MAX_LABEL = 240;
const COVERED = "A grant now covers this. It goes ahead when the agent tries again, unless you deny it.";

export function Request(
  { ticket, onAnswer }: { ticket: TicketSummary; onAnswer(decision: Decision): void },
): VNode {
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
        <Title {...ticket} />
        <p class="meta">
          <OperationTag operation={ticket.operation} /> {ticket.tool} · <Untrusted text={ticket.asker} /> ·
          {" "}
          {ticket.id} <time>{timeLeft(ticket.expiresAt)}</time>
        </p>
      </header>
      <Content label="What would happen">{request && <PreviewBody {...request.preview} />}</Content>
      <Notice tone="warning" text={ticket.covered ? COVERED : ""} />
      <Notice tone="error" text={action.problem ?? problem} />
      <footer>
        <Button kind="primary" shortcut="o" disabled={!ready} onClick={answer("once")}>Approve once</Button>
        {request?.session && (
          <Button shortcut="s" disabled={!ready} onClick={answer("session")}>Approve for session</Button>
        )}
        <Button kind="danger" shortcut="d" disabled={!ready} onClick={answer("deny")}>Deny</Button>
        {request && <SessionReach {...request} />}
      </footer>
    </article>
  );
}

function SessionReach({ session, sessionMinutes }: ApprovalRequest): VNode | null {
  if (session === undefined) return null;
  const sentence = (
    <>
      A session allows <Untrusted text={session.label} /> for {sessionMinutes} minutes.
    </>
  );
  const { size } = new Set(session.scopes.map(({ folder }) => folder));
  if (session.label.length <= MAX_LABEL || size < 2) return <p class="bounded">{sentence}</p>;
  return (
    <details class="folded">
      <summary>A session covers {counted(size, "folder")} for {sessionMinutes} minutes</summary>
      <p class="bounded">{sentence}</p>
    </details>
  );
}

interface EndedProps {
  readonly id: string;
  readonly title: string | undefined;
  readonly waiting: number;
  moveOn(): void;
}

/** Stands where a request was until the person moves on, so that no key meant for it answers another. */
export function Ended({ id, title, waiting, moveOn }: EndedProps): VNode {
  const { data: ending } = useAnswer("ending", { id });
  useKeys({ n: moveOn });
  return (
    <article aria-live="assertive">
      <Content label="A request that has ended">
        <Empty icon="warning" title="This request is no longer open">
          {title && (
            <>
              <Untrusted text={title} />
              <br />
            </>
          )}
          {ending}
        </Empty>
      </Content>
      <footer class="end">
        <Button shortcut="n" onClick={moveOn}>
          {waiting > 0 ? `Show the next request (${waiting} waiting)` : "Dismiss"}
        </Button>
      </footer>
    </article>
  );
}
