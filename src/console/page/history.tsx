import { Fragment, type VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { ChangeRow } from "../protocol.ts";
import { Change, ChangeTags } from "./change.tsx";
import { Choice, Search } from "./filters.tsx";
import { useAnswer } from "./hooks.ts";
import { useKeys, useListKeys } from "./keyboard.ts";
import { Button, Empty, Item, Notice, ViewHeader } from "./parts.tsx";
import { Folder, nameFirst, splitPath, SubjectLines } from "./paths.tsx";
import { Rewind } from "./rewind.tsx";
import { clockTime, dayOf, Untrusted } from "./text.tsx";

const PAGE = 100;

interface Props {
  readonly project?: string;
  readonly file?: string;
  readonly revision: number;
  refresh(): void;
}

/** The changes that pass the filters. Once a row is in the list it stays, however many come after it. */
function useChanges({ project, file, revision }: Props) {
  const filter = JSON.stringify([project, file]);
  const [kept, keep] = useState<{ filter?: string; limit: number; since?: number }>({ limit: PAGE });
  const { limit, since } = kept.filter === filter ? kept : { limit: PAGE, since: undefined };
  const { data, problem, current } = useAnswer("changes", { limit, since, project, file }, revision);
  const oldest = data?.rows.at(-1)?.at;
  useEffect(() => void (current && oldest !== since && keep({ filter, limit, since: oldest })), [data]);
  const showOlder = () => keep({ filter, since, limit: (data?.rows.length ?? 0) + PAGE });
  return { data, problem, showOlder };
}

export function History(props: Props): VNode {
  const { project, file, refresh } = props;
  const { data, problem, showOlder } = useChanges(props);
  const { data: known = [] } = useAnswer("projects", {});
  const projects = [...new Set([...data?.rows.map((row) => row.project) ?? [], ...known])].sort();
  const days = [...Map.groupBy(data?.rows ?? [], ({ at }) => dayOf(at))]
    .map(([day, rows]) => [day, [...Map.groupBy(rows, (row) => row.project)]] as const);
  const changes = days.flatMap(([, groups]) => groups.flatMap(([, rows]) => rows));
  const [chosen, setChosen] = useState<string>();
  const [rewinding, setRewinding] = useState(false);
  const change = changes.find(({ id }) => id === chosen) ?? changes[0];
  // A change that arrives must not take the place of the one that is being read.
  if (change && change.id !== chosen) setChosen(change.id);
  const choose = (id: string) => {
    setChosen(id);
    setRewinding(false);
    if (data?.more && id === changes.at(-1)?.id) showOlder();
  };
  useListKeys(changes.map(({ id }) => id), change?.id, choose);
  useKeys({ t: () => setRewinding(true) });
  const item = (row: ChangeRow) => (
    <Item
      key={row.id}
      current={row === change && !rewinding}
      tabStop={row === change}
      onClick={() => choose(row.id)}
    >
      <SubjectLines {...row} />
      <span class="meta">
        <ChangeTags {...row} /> {row.tool} <time>{clockTime(row.at)}</time>
      </span>
    </Item>
  );
  return (
    <div class="split">
      <div class="list timeline">
        <div class="controls">
          <ViewHeader title="History">What was changed, and the way back.</ViewHeader>
          <Search name="file" value={file} label="Search by file" hint="Search by file" />
          <Choice name="project" value={project} label="Project" options={projects} wording={nameFirst} />
          <Button shortcut="t" onClick={() => setRewinding(true)}>Undo back to a time…</Button>
        </div>
        <div class="rows">
          {days.map(([day, groups]) => (
            <Fragment key={day}>
              <h2 class="label">{day}</h2>
              {groups.map(([folder, rows]) => (
                <section key={folder}>
                  <h3 class="project">
                    <b>
                      <Untrusted text={splitPath(folder).name} />
                    </b>{" "}
                    <Folder path={splitPath(folder).folder} />
                  </h3>
                  {rows.map(item)}
                </section>
              ))}
            </Fragment>
          ))}
          {data?.more && (
            <div class="more">
              <Button repeats onClick={showOlder}>Show older</Button>
            </div>
          )}
        </div>
      </div>
      <section class="detail">
        <Notice tone="error" text={problem} />
        {rewinding
          ? (
            <Rewind
              close={() => setRewinding(false)}
              projects={projects}
              initial={project ?? change?.project}
              refresh={refresh}
            />
          )
          : change
          ? <Change key={change.id} change={change} refresh={refresh} />
          : data && (project || file
            ? <Empty icon="history" title="No changes match">Try a wider filter.</Empty>
            : (
              <Empty icon="history" title="No changes yet">
                Every change that an agent makes to your files is kept here with its diff, and can be undone.
              </Empty>
            ))}
      </section>
    </div>
  );
}
