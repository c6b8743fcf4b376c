import { Fragment, type VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { entriesIn } from "../../base/entry_outcomes.ts";
import { grouped } from "../../base/wording.ts";
import type { ActivityRoute, CallFilter, CallRow, ToolUse } from "../protocol.ts";
import { Choice, Search } from "./filters.tsx";
import { useAnswer } from "./hooks.ts";
import { Button, Empty, Notice, ViewHeader } from "./parts.tsx";
import { Folder, isPath, PathName, splitPath } from "./paths.tsx";
import { refine } from "./route.ts";
import { clockTime, dayOf, duration, Untrusted } from "./text.tsx";

const PAGE = 100;
const NAMED = 8;
/** Checking the chain reads every row, so it follows the calls at a distance. */
const OVERVIEW_MS = 5000;
/** Every outcome and ending, with its words in the filter and the tone of its tag. */
const OUTCOMES: Readonly<Record<string, readonly [label: string, tone: string]>> = {
  ok: ["ok", "good"],
  error: ["any error", "bad"],
  refused: ["refused by settings", "bad"],
  denied: ["denied by you", "bad"],
  limit: ["limit (rate or size)", "bad"],
  partial: ["partial batch", "waiting"],
  failed: ["failed", "bad"],
  input: ["input was wrong", "bad"],
  conflict: ["conflict", "bad"],
  config: ["config is lacking", "bad"],
  system: ["system error", "bad"],
  internal: ["internal error", "bad"],
  cancelled: ["cancelled", ""],
  dry_run: ["dry_run", ""],
  pending: ["pending", "waiting"],
  approved: ["approved request", ""],
  expired: ["expired request", ""],
  replaced: ["replaced request", ""],
  withdrawn: ["withdrawn request", ""],
  asked: ["asked", ""],
};

/** Local midnight, `later` days after a date field's value. */
function midnight(day: string | undefined, later = 0): number | undefined {
  const date = new Date(`${day}T00:00`);
  return date.setDate(date.getDate() + later) || undefined;
}

export function Activity(
  { route, revision, waiting }: { route: ActivityRoute; revision: number; waiting: number },
): VNode {
  const checked = useMemo(() => revision, [Math.floor(Date.now() / OVERVIEW_MS)]);
  const { data: overview, problem } = useAnswer("overview", {}, checked);
  const { tool, outcome, text, from, to } = route;
  const filter = { tool, outcome, text, since: midnight(from), until: midnight(to, 1) };
  return (
    <div class="page" tabIndex={-1}>
      <ViewHeader title="Activity">Every call that an agent made, the refused ones too.</ViewHeader>
      <Notice tone="error" text={problem} />
      {revision === 0 && overview?.chain.intact !== false
        ? (
          <Empty icon="activity" title="No calls yet">
            Connect a client, and each of its calls is recorded here.
          </Empty>
        )
        : (
          <>
            <Notice tone={overview?.chain.intact ? "good" : "error"} text={overview?.chain.message} />
            <div class="columns">
              <section class="card" aria-label="Calls">
                <div class="filters">
                  <Search
                    name="text"
                    value={text}
                    label="Search calls"
                    hint="Search arguments and messages"
                  />
                  <Choice
                    name="tool"
                    value={tool}
                    label="Tool"
                    options={overview?.tools.map(({ tool }) => tool).sort()}
                  />
                  <Choice
                    name="outcome"
                    value={outcome}
                    label="Outcome"
                    options={Object.keys(OUTCOMES)}
                    wording={(option) => OUTCOMES[option]?.[0] ?? option}
                  />
                  <Day name="from" value={from} label="From" />
                  <Day name="to" value={to} label="To" />
                </div>
                <Calls key={JSON.stringify(filter)} filter={filter} revision={`${revision} ${waiting}`} />
              </section>
              <ToolTable tools={overview?.tools ?? []} select={(tool) => refine({ tool })} />
            </div>
          </>
        )}
    </div>
  );
}

function Day({ name, value = "", label }: { name: string; value?: string; label: string }): VNode {
  // The field keeps its own value, since one that is set while a date is half typed wipes it.
  return (
    <label class="quiet">
      {label}{" "}
      <input
        type="date"
        defaultValue={value}
        onChange={(event) => refine({ [name]: event.currentTarget.value })}
      />
    </label>
  );
}

function OutcomeTag({ outcome }: { outcome: string }): VNode {
  return <span class={`tag ${OUTCOMES[outcome]?.[1] ?? "bad"}`}>{outcome}</span>;
}

/** One page of calls. Only the newest page moves as calls arrive. */
function Calls({ filter, revision }: { filter: CallFilter; revision: string }): VNode {
  const [cursors, setCursors] = useState<number[]>([]);
  const [opened, open] = useState<number>();
  const { data, problem } = useAnswer(
    "calls",
    { ...filter, limit: PAGE + 1, before: cursors.at(-1) },
    revision,
  );
  const rows = data?.slice(0, PAGE) ?? [];
  const older = data && data.length > PAGE ? rows.at(-1)?.id : undefined;
  const table = useMemo(() => (
    <table class="calls">
      <thead>
        <tr>
          <th>Time</th>
          <th>Tool</th>
          <th>Arguments</th>
          <th>Outcome</th>
          <th class="number">Took</th>
        </tr>
      </thead>
      <tbody>
        {rows.map((row, i) => (
          <Fragment key={row.id}>
            {dayOf(row.at) !== dayOf(rows[i - 1]?.at ?? Date.now()) && (
              <tr>
                <th colSpan={5}>{dayOf(row.at)}</th>
              </tr>
            )}
            <Call
              row={row}
              isOpen={row.id === opened}
              toggle={() => open(row.id === opened ? undefined : row.id)}
            />
          </Fragment>
        ))}
      </tbody>
    </table>
  ), [data, opened]);
  if (data?.length === 0) return <Empty icon="activity" title="No calls match">Try a wider filter.</Empty>;
  return (
    <>
      <Notice tone="error" text={problem} />
      {table}
      {(older !== undefined || cursors.length > 0) && (
        <div class="more">
          <Button repeats disabled={cursors.length === 0} onClick={() => setCursors(cursors.slice(0, -1))}>
            Newer
          </Button>
          <Button
            repeats
            disabled={older === undefined}
            onClick={() => older && setCursors([...cursors, older])}
          >
            Older
          </Button>
        </div>
      )}
    </>
  );
}

function Call({ row, isOpen, toggle }: { row: CallRow; isOpen: boolean; toggle(): void }): VNode {
  const entries = entriesIn(row.detail);
  const facts = {
    Arguments: row.args,
    [row.outcome === "pending" ? "Request" : "Message"]: row.detail?.split("\n", 1)[0],
    "Allowed by": row.approval,
    Caller: row.principal,
  };
  return (
    <>
      <tr class="call" onClick={toggle}>
        <td class="quiet">{clockTime(row.at)}</td>
        <td>
          <button type="button" class="plain" aria-expanded={isOpen}>
            <Untrusted text={row.tool} />
          </button>
        </td>
        <td class="mono">
          {entries.length > 0
            ? entries.slice(0, NAMED).map(({ outcome, path }) => (
              <span key={path} class={outcome === "ok" ? "gist" : "gist minus"}>
                <Untrusted text={splitPath(path).name} /> ({outcome})
              </span>
            ))
            : <Gist args={row.args} />}
        </td>
        <td>
          <OutcomeTag outcome={row.ending ?? row.outcome} />
        </td>
        <td class="number quiet">{duration(row.duration_ms)}</td>
      </tr>
      {isOpen && (
        <tr>
          <td colSpan={5} class="opened">
            <dl>
              {Object.entries(facts).map(([name, text]) =>
                text && (
                  <Fragment key={name}>
                    <dt>{name}</dt>
                    <dd class="mono">
                      <Untrusted text={text} lines />
                    </dd>
                  </Fragment>
                )
              )}
            </dl>
            {entries.map(({ outcome, path, message }) => (
              <div key={path} class="entry">
                <OutcomeTag outcome={outcome} />
                <div>
                  <PathName path={path} />
                  <p class="quiet">
                    <Untrusted text={message} />
                  </p>
                </div>
              </div>
            ))}
          </td>
        </tr>
      )}
    </>
  );
}

function textsIn(args: string): string[] {
  const values = (value: unknown): unknown[] =>
    value instanceof Object ? Object.values(value).flatMap(values) : [value];
  try {
    return values(JSON.parse(args)).filter((value) => typeof value === "string");
  } catch {
    return [args];
  }
}

/** The texts among the arguments, which tell one call from the next. Of a path, that is the file's name. */
function Gist({ args }: { args: string }): VNode {
  const texts = textsIn(args).filter((text) => !/^<\d+ characters>$/.test(text)).slice(0, NAMED);
  const first = texts.find(isPath);
  return (
    <div class="gists">
      <span>
        {texts.map((text, i) => (
          <span key={i} class="gist">
            <Untrusted text={isPath(text) ? splitPath(text).name : text.slice(0, 200)} />
          </span>
        ))}
      </span>
      {first && <Folder path={splitPath(first).folder} />}
    </div>
  );
}

function ToolTable({ tools, select }: { tools: readonly ToolUse[]; select(tool: string): void }): VNode {
  return (
    <section class="card" aria-label="By tool">
      <table class="tools">
        <thead>
          <tr>
            <th>Tool</th>
            {["Calls", "Errors", "Median", "95th"].map((name) => <th key={name} class="number">{name}</th>)}
          </tr>
        </thead>
        <tbody>
          {tools.map(({ tool, calls, errors, p50_ms, p95_ms }) => (
            <tr key={tool}>
              <td>
                <button type="button" class="plain" onClick={() => select(tool)}>
                  <Untrusted text={tool} />
                </button>
              </td>
              <td class="number">{grouped(calls)}</td>
              <td class={`number ${errors > 0 ? "minus" : "quiet"}`}>{grouped(errors)}</td>
              <td class="number quiet">{duration(p50_ms)}</td>
              <td class="number quiet">{duration(p95_ms)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
