import { Fragment, type VNode } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { grouped, visibleLine } from "../../base/wording.ts";
import type { CallFilter, CallRow, ToolUse } from "../protocol.ts";
import { useAnswer, useKeys, useSettled } from "./hooks.ts";
import { Button, Empty, Notice, ViewHeader } from "./parts.tsx";
import { clockTime, dayOf, duration, Untrusted } from "./text.tsx";

const PAGE = 100;
/** Checking the chain reads every row, so it follows the calls at a distance. */
const OVERVIEW_MS = 5000;
/** `error` stands for every kind of failure. */
const OUTCOMES = ["ok", "dry_run", "pending", "error", "refused", "denied", "failed", "cancelled"];
const TONES: Readonly<Record<string, string>> = {
  ok: "good",
  dry_run: "",
  pending: "waiting",
  cancelled: "",
};

export function Activity({ revision }: { revision: number }): VNode {
  const checked = useMemo(() => revision, [Math.floor(Date.now() / OVERVIEW_MS)]);
  const { data: overview, problem } = useAnswer("overview", {}, checked);
  const [tool, setTool] = useState("");
  const [outcome, setOutcome] = useState("");
  const [typed, setTyped] = useState("");
  const filter = { tool, outcome, text: useSettled(typed) };
  const search = useRef<HTMLInputElement>(null);
  useKeys({ "/": () => search.current?.focus() });
  return (
    <div class="page">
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
                  <input
                    ref={search}
                    type="search"
                    aria-label="Search calls"
                    placeholder="Search arguments and messages  ( / )"
                    value={typed}
                    onInput={(event) => setTyped(event.currentTarget.value)}
                  />
                  <Choice
                    label="Tool"
                    value={tool}
                    options={overview?.tools.map(({ tool }) => tool).sort()}
                    set={setTool}
                  />
                  <Choice label="Outcome" value={outcome} options={OUTCOMES} set={setOutcome} />
                </div>
                <Calls key={JSON.stringify(filter)} filter={filter} revision={revision} />
              </section>
              <ToolTable tools={overview?.tools ?? []} select={setTool} />
            </div>
          </>
        )}
    </div>
  );
}

interface ChoiceProps {
  readonly label: string;
  readonly value: string;
  readonly options: readonly string[] | undefined;
  set(value: string): void;
}

function Choice({ label, value, options, set }: ChoiceProps): VNode {
  return (
    <select aria-label={label} value={value} onChange={(event) => set(event.currentTarget.value)}>
      <option value="">Any {label.toLowerCase()}</option>
      {options?.map((option) => <option key={option} value={option}>{visibleLine(option)}</option>)}
    </select>
  );
}

/** One page of calls. Only the newest page moves as calls arrive. */
function Calls({ filter, revision }: { filter: CallFilter; revision: number }): VNode {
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
          <Button disabled={cursors.length === 0} onClick={() => setCursors(cursors.slice(0, -1))}>
            Newer
          </Button>
          <Button disabled={older === undefined} onClick={() => older && setCursors([...cursors, older])}>
            Older
          </Button>
        </div>
      )}
    </>
  );
}

function Call({ row, isOpen, toggle }: { row: CallRow; isOpen: boolean; toggle(): void }): VNode {
  const facts = {
    Arguments: row.args,
    Message: row.detail,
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
        <td class="mono quiet">
          <Untrusted text={gist(row.args)} />
        </td>
        <td>
          <span class={`tag ${TONES[row.outcome] ?? "bad"}`}>{row.outcome}</span>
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
          </td>
        </tr>
      )}
    </>
  );
}

/** The texts among the arguments, without their names, which is what tells one call from the next. */
function gist(args: string): string {
  const values = (value: unknown): unknown[] =>
    value instanceof Object ? Object.values(value).flatMap(values) : [value];
  try {
    return values(JSON.parse(args)).filter((value) => typeof value === "string").join("  ").slice(0, 200);
  } catch {
    return args.slice(0, 200);
  }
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
