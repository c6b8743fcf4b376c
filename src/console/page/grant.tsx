import type { VNode } from "preact";
import { counted } from "../../base/wording.ts";
import type { GrantView } from "../protocol.ts";
import { ask } from "./client.ts";
import { useAction, useAnswer } from "./hooks.ts";
import { useKeys } from "./keyboard.ts";
import { Button, Item, Notice, OperationTag } from "./parts.tsx";
import { Folder, splitPath } from "./paths.tsx";
import { PreviewBody } from "./preview.tsx";
import { clockTime, timeLeft, Untrusted } from "./text.tsx";
import { Changed, useUndo } from "./undo.tsx";

/** A grant that has ended keeps its place, so that the next one does not slide under the pointer. */
export interface ListedGrant extends GrantView {
  readonly ended: boolean;
}

function nameOf({ subject, folders: [first, ...others] }: GrantView): string {
  const where = others.length > 0 ? counted(others.length + 1, "folder") : first && splitPath(first).name;
  return [subject, where].filter(Boolean).join(" in ");
}

const stateOf = ({ ended, expiresAt }: ListedGrant): string => ended ? "Ended" : timeLeft(expiresAt);

interface CardProps {
  readonly grant: ListedGrant;
  readonly current: boolean;
  choose(): void;
  refresh(): void;
}

export function GrantCard({ grant, current, choose, refresh }: CardProps): VNode {
  const action = useAction();
  const [first, ...others] = grant.folders;
  return (
    <div class="grant">
      <Item current={current} tabStop onClick={choose}>
        <strong>
          <Untrusted text={nameOf(grant)} />
        </strong>
        {first && others.length === 0 && <Folder path={splitPath(first).folder} />}
        <span class="meta">
          <OperationTag operation={grant.operation} /> {stateOf(grant)}
        </span>
      </Item>
      <Button
        disabled={grant.ended || action.busy}
        onClick={() => action.run(() => ask("revoke", { id: grant.id }).then(refresh))}
      >
        Revoke
      </Button>
      <Notice tone="error" text={action.problem} />
    </div>
  );
}

interface ReviewProps {
  readonly grant: ListedGrant;
  readonly revision: number;
  /** Called as an undo begins, which a new request must not interrupt. */
  stay(): void;
  refresh(): void;
}

/** All that was changed in a grant's folders since it was given, as one diff. */
export function GrantReview({ grant, revision, stay, refresh }: ReviewProps): VNode {
  const { givenAt: since, folders } = grant;
  const { data: review, problem } = useAnswer("review", { since, paths: folders }, revision);
  const undo = useUndo(refresh);
  const start = (paths: readonly string[], name: string) => {
    stay();
    undo.start({ since, paths }, `Undo all changes ${name} from ${clockTime(since)} on`);
  };
  const undoAll = () => review?.changes && start(folders, "under this grant");
  useKeys(undo.question ? {} : { u: undoAll });
  return undo.question ?? (
    <article>
      <header>
        <h2>
          Changed under this grant: <Untrusted text={nameOf(grant)} />
        </h2>
        <p class="meta">
          <OperationTag operation={grant.operation} /> Given at {clockTime(since)} ·{" "}
          <Untrusted text={grant.holder} /> · {stateOf(grant)}
        </p>
      </header>
      <Changed detail={review} undoFile={(path) => start([path], `to ${splitPath(path).name}`)}>
        {folders.length > 0 && (
          <details class="folded">
            <summary>
              {review ? counted(review.changes, "change") : "Changes"} in{" "}
              {folders.length > 1 ? "its folders" : "its folder"} since then, by any agent
            </summary>
            <PreviewBody details={folders} />
          </details>
        )}
        {folders.length === 0 && (
          <p class="quiet">This grant covers no files. Activity lists the calls made under it.</p>
        )}
      </Changed>
      <Notice tone="error" text={problem} />
      {undo.status}
      <footer>
        <Button shortcut="u" disabled={!review?.changes || undo.busy} onClick={undoAll}>
          Undo all of it
        </Button>
        <p>You see what it will do first.{!grant.ended && " The grant stays until you revoke it."}</p>
      </footer>
    </article>
  );
}
