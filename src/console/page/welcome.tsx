import type { VNode } from "preact";
import type { Live } from "../protocol.ts";
import { useAnswer } from "./hooks.ts";
import { Empty } from "./parts.tsx";
import { addressOf } from "./route.ts";

/** What Approvals shows when it has nothing to show: for a newcomer, how to begin. */
export function Welcome({ live: { setup, servers } }: { live: Live }): VNode | null {
  const { data, problem } = useAnswer("settings", {}, setup);
  if (problem) return <Empty icon="warning" title="The config cannot be used">{problem}</Empty>;
  if (!data) return null;
  const connect = servers === 0 && (
    <span class="next">
      No server is running. To connect a client, run <code>personal-mcp install</code>{" "}
      in a terminal, and restart the client.
    </span>
  );
  return data.hasFolders
    ? (
      <Empty icon="approvals" title="Nothing is waiting for you">
        When an agent wants to change a file or run a command, you see exactly what, here.
        {connect}
      </Empty>
    )
    : (
      <Empty icon="settings" title="Begin by choosing a folder">
        Agents can see nothing yet. <a href={addressOf({ view: "settings" })}>Add a folder</a>{" "}
        that they may work in.
        {connect}
      </Empty>
    );
}
