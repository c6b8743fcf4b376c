import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Live } from "../protocol.ts";
import { ask } from "./client.ts";
import { useAction } from "./hooks.ts";
import { Button, Icon, Notice } from "./parts.tsx";
import { Untrusted } from "./text.tsx";

/** A secret that a tool made for the person. The server forgets it on showing it, so only this holds it then. */
export function SecretBanner({ waiting }: { waiting: Live["secrets"] }): VNode | null {
  const [shown, setShown] = useState<{ label: string; value: string; copied?: boolean }>();
  const action = useAction();
  const [next] = waiting;
  const label = shown?.label ?? next?.label;
  if (label === undefined) return null;
  const reveal = async () => next && setShown({ label, value: await ask("reveal", { id: next.id }) });
  const copy = async () => {
    if (!shown) return;
    await navigator.clipboard.writeText(shown.value);
    setShown({ ...shown, copied: true });
  };
  return (
    <section class="secret" aria-label="New secret">
      <Icon name="lock" />
      <div>
        <strong>
          <Untrusted text={label} />
        </strong>
        {shown
          ? <code>{shown.value}</code>
          : <p>It is shown once, to you alone. Have a safe place ready for it.</p>}
        <Notice tone="error" text={action.problem} />
      </div>
      {shown
        ? (
          <>
            <Button key="done" onClick={() => setShown(undefined)}>I have stored it</Button>
            <Button key="copy" kind="primary" onClick={() => action.run(copy)}>
              {shown.copied ? "Copied" : "Copy"}
            </Button>
          </>
        )
        : <Button kind="primary" onClick={() => action.run(reveal)}>Show it</Button>}
    </section>
  );
}
