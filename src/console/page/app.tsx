import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { counted } from "../../base/wording.ts";
import type { Live, Route } from "../protocol.ts";
import { Activity } from "./activity.tsx";
import { Approvals } from "./approvals.tsx";
import { type Drafts, useDrafts } from "./drafts.ts";
import { History } from "./history.tsx";
import { type Connection, useLive } from "./hooks.ts";
import { useKeptFocus, useKeys, useScrollKeys } from "./keyboard.ts";
import { Empty, Icon, Notice } from "./parts.tsx";
import { addressOf, useRoute } from "./route.ts";
import { SecretBanner } from "./secrets.tsx";
import { Settings } from "./settings.tsx";

const VIEWS = [
  { view: "approvals", name: "Approvals" },
  { view: "history", name: "History" },
  { view: "activity", name: "Activity" },
  { view: "settings", name: "Settings" },
] as const;

const LOST = { "stopped": "The console has stopped", "not admitted": "This page needs a new link" };
const REOPEN = "To open it again, run `personal-mcp console` in a terminal.";

/** `refusal` says why the link that opened the page did not work. */
export function App({ refusal }: { refusal: string | undefined }): VNode {
  const { live, lost, refresh } = useLive();
  const route = useRoute();
  const drafts = useDrafts();
  useScrollKeys();
  useKeptFocus();
  const waiting = live?.tickets.filter(({ covered }) => !covered).length ?? 0;
  useEffect(() => void (document.title = `${waiting > 0 ? `(${waiting}) ` : ""}personal-mcp`), [waiting]);
  useKeys(
    Object.fromEntries(VIEWS.map(({ view }, i) => [i + 1, () => location.assign(addressOf({ view }))])),
  );
  return (
    <>
      {live && <Sidebar live={live} waiting={waiting} current={route.view} />}
      <main tabIndex={-1}>
        <SecretBanner waiting={live?.secrets ?? []} />
        {live && lost && (
          <Notice tone="error" text={`${LOST[lost]}, so what you see may be out of date. ${REOPEN}`} />
        )}
        {live && <View route={route} live={live} drafts={drafts} refresh={refresh} />}
        {!live && lost && <Closed lost={lost} refusal={refusal} />}
      </main>
    </>
  );
}

function View(
  { route, live, drafts, refresh }: { route: Route; live: Live; drafts: Drafts; refresh(): void },
): VNode {
  switch (route.view) {
    case "approvals":
      return <Approvals key={route.ticket} live={live} wanted={route.ticket} refresh={refresh} />;
    case "history":
      return <History {...route} revision={live.lastCall} refresh={refresh} />;
    case "activity":
      return <Activity route={route} waiting={live.tickets.length} revision={live.lastCall} />;
    case "settings":
      return <Settings {...route} revision={live.setup} drafts={drafts} />;
  }
}

function Sidebar(
  { live: { servers, version }, waiting, current }: { live: Live; waiting: number; current: Route["view"] },
): VNode {
  return (
    <nav class="sidebar" aria-label="Console">
      <p class="brand">
        <img src="/icon.svg" alt="" /> <span>personal-mcp</span>
      </p>
      {VIEWS.map(({ view, name }, i) => (
        <a
          key={view}
          href={addressOf({ view })}
          aria-current={view === current && "page"}
          aria-keyshortcuts={`${i + 1}`}
        >
          <Icon name={view} /> {name}
          {view === "approvals" && waiting > 0 && <span class="count">{waiting}</span>}
        </a>
      ))}
      <footer>
        <p>
          <kbd>1</kbd>–<kbd>4</kbd> switch views
        </p>
        <p>
          <kbd>j</kbd> <kbd>k</kbd> move in a list
        </p>
        <p>
          <kbd>↑</kbd> <kbd>↓</kbd> scroll
        </p>
        <p class={servers > 0 ? "status on" : "status"}>
          {servers > 0 ? counted(servers, "server") : "No server"} running
        </p>
        <p>Version {version}</p>
      </footer>
    </nav>
  );
}

function Closed(
  { lost, refusal }: { lost: NonNullable<Connection["lost"]>; refusal: string | undefined },
): VNode {
  return (
    <Empty icon="lock" title={LOST[lost]}>
      {lost !== "stopped" && refusal} To open it, run <code>personal-mcp console</code> in a terminal.
    </Empty>
  );
}
