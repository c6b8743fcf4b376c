import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { counted } from "../../base/wording.ts";
import type { Live, Route } from "../protocol.ts";
import { Activity } from "./activity.tsx";
import { Approvals } from "./approvals.tsx";
import { History } from "./history.tsx";
import { type Connection, useKeys, useLive } from "./hooks.ts";
import { Empty, Icon } from "./parts.tsx";
import { addressOf, useRoute } from "./route.ts";
import { SecretBanner } from "./secrets.tsx";
import { Settings } from "./settings.tsx";

const VIEWS = [
  { view: "approvals", name: "Approvals" },
  { view: "history", name: "History" },
  { view: "activity", name: "Activity" },
  { view: "settings", name: "Settings" },
] as const;

/** `refusal` says why the link that opened the page did not work. */
export function App({ refusal }: { refusal: string | undefined }): VNode {
  const { live, lost, refresh } = useLive();
  const route = useRoute();
  const waiting = live?.tickets.length ?? 0;
  useEffect(() => void (document.title = `${waiting > 0 ? `(${waiting}) ` : ""}personal-mcp`), [waiting]);
  useKeys(
    Object.fromEntries(VIEWS.map(({ view }, i) => [i + 1, () => location.assign(addressOf({ view }))])),
  );
  return (
    <>
      {live && <Sidebar live={live} current={route.view} />}
      <main>
        <SecretBanner waiting={live?.secrets ?? []} />
        {live && <View route={route} live={live} refresh={refresh} />}
        {lost && <Closed lost={lost} refusal={refusal} />}
      </main>
    </>
  );
}

function View({ route, live, refresh }: { route: Route; live: Live; refresh(): void }): VNode {
  switch (route.view) {
    case "approvals":
      return <Approvals key={route.ticket} live={live} wanted={route.ticket} refresh={refresh} />;
    case "history":
      return <History revision={live.lastCall} refresh={refresh} />;
    case "activity":
      return <Activity revision={live.lastCall} />;
    case "settings":
      return <Settings form={route.form} parameter={route.parameter} />;
  }
}

function Sidebar(
  { live: { tickets, servers, version }, current }: { live: Live; current: Route["view"] },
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
          {view === "approvals" && tickets.length > 0 && <span class="count">{tickets.length}</span>}
        </a>
      ))}
      <footer>
        <p>
          <kbd>1</kbd>–<kbd>4</kbd> switch views
        </p>
        <p>
          <kbd>j</kbd> <kbd>k</kbd> move in a list
        </p>
        <p class={servers > 0 ? "status on" : "status"}>
          {servers > 0 ? counted(servers, "server") : "No server"} running
        </p>
        <p>Version {version}</p>
      </footer>
    </nav>
  );
}

function Closed({ lost, refusal }: { lost: Connection["lost"]; refusal: string | undefined }): VNode {
  return (
    <Empty icon="lock" title={lost === "stopped" ? "The console has stopped" : "This page needs a new link"}>
      {lost !== "stopped" && refusal} To open it, run <code>personal-mcp console</code> in a terminal.
    </Empty>
  );
}
