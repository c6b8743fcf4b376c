import { Fragment, type VNode } from "preact";
import { useState } from "preact/hooks";
import type { Preview } from "../../approval/request.ts";
import type { ChangeSummary } from "../protocol.ts";
import { ask } from "./client.ts";
import { useAction, useAnswer, useKeys, useListKeys } from "./hooks.ts";
import { Button, Empty, Notice, ViewHeader } from "./parts.tsx";
import { PreviewBody } from "./preview.tsx";
import { clockTime, dayOf, Untrusted } from "./text.tsx";

const PAGE = 100;

const STATES: Readonly<Record<ChangeSummary["state"], { tag?: string; hint: string }>> = {
  applied: { hint: "You see what it will do first." },
  undone: { tag: "Undone", hint: "To get it back, undo the undo." },
  "partly undone": { tag: "Partly undone", hint: "This undoes the rest of it." },
  permanent: { tag: "Permanent", hint: "History could not keep what this replaced." },
};

export function History({ revision, refresh }: { revision: number; refresh(): void }): VNode {
  const [limit, setLimit] = useState(PAGE);
  const { data, problem } = useAnswer("changes", { limit }, revision);
  const changes = data ?? [];
  const [chosen, choose] = useState<string>();
  const change = changes.find(({ id }) => id === chosen) ?? changes[0];
  // A change that arrives must not take the place of the one that is being read.
  if (change && change.id !== chosen) choose(change.id);
  useListKeys(changes.map(({ id }) => id), change?.id, choose);
  return (
    <div class="split">
      <div class="list">
        <ViewHeader title="History">What was changed, and the way back.</ViewHeader>
        {changes.map(({ id, at, title, tool, state }, i) => (
          <Fragment key={id}>
            {dayOf(at) !== dayOf(changes[i - 1]?.at ?? 0) && <h2 class="label">{dayOf(at)}</h2>}
            <button type="button" class="item" aria-current={id === change?.id} onClick={() => choose(id)}>
              <strong>
                <Untrusted text={title} />
              </strong>
              <span class="meta">
                <StateTag state={state} /> {tool} <time>{clockTime(at)}</time>
              </span>
            </button>
          </Fragment>
        ))}
        {changes.length === limit && (
          <div class="more">
            <Button onClick={() => setLimit(limit + PAGE)}>Show older</Button>
          </div>
        )}
      </div>
      <section class="detail">
        <Notice tone="error" text={problem} />
        {change && <Change key={change.id} change={change} refresh={refresh} />}
        {data?.length === 0 && (
          <Empty icon="history" title="No changes yet">
            Every change that the file tools make is kept here with its diff, and can be undone.
          </Empty>
        )}
      </section>
    </div>
  );
}

function StateTag({ state }: Pick<ChangeSummary, "state">): VNode | null {
  const { tag } = STATES[state];
  return tag ? <span class="tag">{tag}</span> : null;
}

function Change(
  { change: { id, title, tool, at, state }, refresh }: { change: ChangeSummary; refresh(): void },
): VNode {
  const { data: detail, problem } = useAnswer("change", { id });
  const [question, setQuestion] = useState<{ token: string; preview: Preview }>();
  const [done, setDone] = useState<string>();
  const action = useAction();
  const undoable = state === "applied" || state === "partly undone";
  const step = (decision?: "once" | "deny") => () =>
    action.run(async () => {
      const answer = question && decision && { token: question.token, decision };
      const next = await ask("undo", { id, answer }).finally(() => setQuestion(undefined));
      if ("token" in next) setQuestion(next);
      else setDone(next.undone ? "Undone. The files are as they were before." : undefined);
      refresh();
    });
  useKeys(question ? { y: step("once"), Escape: step("deny") } : { u: undoable ? step() : undefined });
  return (
    <article>
      <header>
        <h2>
          <Untrusted text={question ? `Undo: ${title}` : title} />
        </h2>
        <p class="meta">
          <StateTag state={state} /> {tool} · {dayOf(at)}, {clockTime(at)} · {id}
        </p>
      </header>
      <div
        class="scroll"
        tabIndex={0}
        role="region"
        aria-label={question ? "What undoing does" : "What changed"}
      >
        <PreviewBody key={question?.token} {...question?.preview ?? detail} />
      </div>
      <Notice tone="error" text={action.problem ?? problem} />
      <Notice tone="good" text={done} />
      {question
        ? (
          <footer key="confirm">
            <Button shortcut="Escape" disabled={action.busy} onClick={step("deny")}>Cancel</Button>
            <Button kind="primary" shortcut="y" disabled={action.busy} onClick={step("once")}>
              Confirm undo
            </Button>
            <p>Above is what undoing will do.</p>
          </footer>
        )
        : (
          <footer>
            <Button shortcut="u" disabled={!undoable || action.busy} onClick={step()}>
              Undo this change
            </Button>
            <p>{STATES[state].hint}</p>
          </footer>
        )}
    </article>
  );
}
