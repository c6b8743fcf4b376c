/** Any undo takes the same two steps: its preview in place of the pane, and then the person's answer. */
import type { ComponentChildren, VNode } from "preact";
import { useCallback, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Preview } from "../../approval/request.ts";
import type { ChangeDetail, UndoTarget } from "../protocol.ts";
import { ask } from "./client.ts";
import { useAction } from "./hooks.ts";
import { focusContent, useCalm, useKeys } from "./keyboard.ts";
import { Button, Content, Notice } from "./parts.tsx";
import { PreviewBody } from "./preview.tsx";
import { Untrusted } from "./text.tsx";

interface Question {
  readonly target: UndoTarget;
  /** Says in the person's terms what is being undone. */
  readonly heading: string;
  readonly token: string;
  readonly preview: Preview;
  /** The files changed after the person had answered an earlier preview. */
  readonly again: boolean;
}

export interface Undo {
  readonly busy: boolean;
  start(target: UndoTarget, heading: string): void;
  /** The preview. While there is one, it takes the place of the pane. */
  readonly question: VNode | undefined;
  /** How the last undo ended. */
  readonly status: VNode;
}

export function useUndo(refresh: () => void): Undo {
  const [question, setQuestion] = useState<Question>();
  const [done, setDone] = useState<Preview>();
  const action = useAction();
  const step = (target: UndoTarget, heading: string, answer?: { token: string; decision: "once" | "deny" }) =>
    action.run(async () => {
      setDone(undefined);
      const next = await ask("undo", { ...target, answer }).finally(() => setQuestion(undefined));
      if ("token" in next) setQuestion({ ...next, target, heading, again: answer !== undefined });
      else if (next.undone) setDone(question?.preview);
      refresh();
    });
  const staying = done?.warnings?.filter((warning) => warning.startsWith("Stays")) ?? [];
  return {
    busy: action.busy,
    start: step,
    question: question && (
      <Confirmation
        key={question.token}
        {...question}
        busy={action.busy}
        answer={(decision) => step(question.target, question.heading, { token: question.token, decision })}
      />
    ),
    status: (
      <>
        <Notice tone="error" text={action.problem} />
        <Notice
          tone={staying.length > 0 ? "warning" : "good"}
          text={done && (staying.length > 0
            ? ["Undone, but not all of it.", ...staying].join("\n")
            : "Undone. History has this undo, should you want to take it back.")}
        />
      </>
    ),
  };
}

function Confirmation(
  { heading, preview, again, busy, answer }: Question & {
    busy: boolean;
    answer(decision: "once" | "deny"): void;
  },
): VNode {
  const calm = useCalm(true);
  const confirm = () => calm.current && answer("once");
  useKeys({ y: confirm, Escape: () => answer("deny") });
  useLayoutEffect(focusContent, []);
  return (
    <article>
      <header>
        <h2>
          <Untrusted text={heading} />
        </h2>
        <p class="meta">Nothing is undone yet. This is what undoing will do.</p>
      </header>
      <Notice
        tone="warning"
        text={again ? "The files changed while you were reading. This is a new preview." : ""}
      />
      <Content label="What undoing does">
        <PreviewBody {...preview} />
      </Content>
      <footer>
        <Button shortcut="Escape" disabled={busy} onClick={() => answer("deny")}>Cancel</Button>
        <Button kind="primary" shortcut="y" disabled={busy || !calm.current} onClick={confirm}>
          Confirm undo
        </Button>
      </footer>
    </article>
  );
}

interface ChangedProps {
  readonly detail: ChangeDetail | undefined;
  readonly children?: ComponentChildren;
  undoFile(path: string): void;
}

/** What was changed. Where there are several files, each has its own undo. */
export function Changed({ detail, undoFile, children }: ChangedProps): VNode {
  const latest = useRef(undoFile);
  latest.current = undoFile;
  const several = detail !== undefined && detail.files.length > 1;
  const undone = useMemo(() => new Map(detail?.files.map(({ path, undone }) => [path, undone])), [detail]);
  const diffs = useMemo(() => {
    const own = detail?.diffs ?? [];
    const rest = several ? new Set(undone.keys()).difference(new Set(own.map(({ path }) => path))) : [];
    return [...own, ...[...rest].map((path) => ({ path, patch: "" }))];
  }, [detail]);
  const control = useCallback((path: string) => {
    if (!several || !undone.has(path)) return null;
    return undone.get(path)
      ? <span class="tag">Undone</span>
      : <Button onClick={() => latest.current(path)}>Undo this file</Button>;
  }, [detail]);
  return (
    <Content label="What changed">
      {children}
      <PreviewBody {...detail} diffs={diffs} control={control} />
    </Content>
  );
}
