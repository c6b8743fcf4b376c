import type { VNode } from "preact";
import type { ChangeRow } from "../protocol.ts";
import { useAnswer } from "./hooks.ts";
import { useKeys } from "./keyboard.ts";
import { Button, Notice, OperationTag } from "./parts.tsx";
import { splitPath, Title } from "./paths.tsx";
import { clockTime, dayOf } from "./text.tsx";
import { Changed, useUndo } from "./undo.tsx";

const STATES: Readonly<Record<ChangeRow["state"], { tag?: string; hint: string }>> = {
  applied: { hint: "You see what it will do first." },
  undone: { tag: "Undone", hint: "To get it back, undo the undo." },
  "partly undone": { tag: "Partly undone", hint: "Undoing it takes back the rest." },
  permanent: { tag: "Permanent", hint: "History could not keep what this replaced." },
};

export function ChangeTags({ state, tool }: ChangeRow): VNode {
  const { tag } = STATES[state];
  return (
    <>
      {tool.startsWith("sh_") && <OperationTag operation="execute" />}
      {tag && <span class="tag">{tag}</span>}
    </>
  );
}

export function Change({ change, refresh }: { change: ChangeRow; refresh(): void }): VNode {
  const { id, title, tool, at, state, project, undoneFiles } = change;
  const { data: detail, problem } = useAnswer("change", { id }, undoneFiles);
  const undo = useUndo(refresh);
  const undoable = state === "applied" || state === "partly undone";
  const undoIt = () => undoable && undo.start({ id }, `Undo: ${title}`);
  const goBack = () =>
    undo.start(
      { since: id, paths: [project] },
      `Undo all changes in ${splitPath(project).name} from ${dayOf(at)}, ${clockTime(at)} on`,
    );
  useKeys(undo.question ? {} : { u: undoIt, b: goBack });
  return undo.question ?? (
    <article>
      <header>
        <Title {...change} />
        <p class="meta">
          <ChangeTags {...change} /> {tool} · {dayOf(at)}, {clockTime(at)} · {id}
        </p>
      </header>
      <Changed
        detail={detail}
        undoFile={(path) => undo.start({ id, paths: [path] }, `Undo only ${splitPath(path).name}`)}
      />
      <Notice tone="error" text={problem} />
      {undo.status}
      <footer>
        <Button shortcut="u" disabled={!undoable || undo.busy} onClick={undoIt}>Undo this change</Button>
        <Button shortcut="b" disabled={undo.busy} onClick={goBack}>Undo back to here</Button>
        <p>{STATES[state].hint}</p>
      </footer>
    </article>
  );
}
