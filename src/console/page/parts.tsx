/** The small pieces that every view is made of. */
import type { ComponentChildren, VNode } from "preact";
import type { Operation } from "../../approval/request.ts";
import { Untrusted } from "./text.tsx";

const ICONS = {
  approvals: "M12 3l7.5 2.8v5.7c0 4.6-3.1 7.9-7.5 9.5-4.4-1.6-7.5-4.9-7.5-9.5V5.8zM9 12l2.2 2.2L15.3 10",
  history: "M3.5 12a8.5 8.5 0 1 0 2.6-6.1L3.5 8.5M3.5 4v4.5H8M12 7.5V12l3 2",
  activity: "M3 12h4l2.5-7 5 14 2.5-7h4",
  settings: "M4 7h9m4 0h3M4 17h3m4 0h9M13 7a2 2 0 1 0 4 0 2 2 0 1 0-4 0M7 17a2 2 0 1 0 4 0 2 2 0 1 0-4 0",
  lock: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  warning: "M12 4l9 16H3zM12 10v4.5M12 17.3v.1",
  check: "M5 12.5l4.5 4.5L19 7.5",
};

export type IconName = keyof typeof ICONS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

const OPERATIONS: Readonly<Record<Operation, string>> = {
  write: "Write",
  delete: "Delete",
  execute: "Command",
  connect: "Connect",
  remote: "Remote",
  delegate: "Delegate",
};

export function OperationTag({ operation }: { operation: Operation }): VNode {
  return <span class={`tag ${operation}`}>{OPERATIONS[operation]}</span>;
}

export function Empty(
  { icon, title, children }: { icon: IconName; title: string; children: ComponentChildren },
): VNode {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

/** Nothing, when there is no text. */
export function Notice(
  { tone, text }: { tone: "good" | "warning" | "error"; text: string | undefined },
): VNode | null {
  if (!text) return null;
  return (
    <p class={`notice ${tone}`} role={tone === "good" ? "status" : "alert"}>
      <Icon name={tone === "good" ? "check" : "warning"} />
      <span>
        <Untrusted text={text} lines />
      </span>
    </p>
  );
}

interface ButtonProps {
  readonly kind?: "primary" | "danger";
  /** Shown on the button. Its view binds it. */
  readonly shortcut?: string;
  readonly disabled?: boolean;
  /** It is meant for quick clicking. On any other, the second half of a double click is dropped. */
  readonly repeats?: boolean;
  /** Without one, the button submits its form. */
  readonly onClick?: () => void;
  readonly children: ComponentChildren;
}

/** It is never disabled for the browser, which would take the focus from it. */
export function Button({ kind, shortcut, disabled = false, repeats, onClick, children }: ButtonProps): VNode {
  return (
    <button
      type={onClick ? "button" : "submit"}
      class={`button ${kind ?? ""}`}
      aria-keyshortcuts={shortcut}
      aria-disabled={disabled}
      onClick={(event) => disabled || (event.detail > 1 && !repeats) ? event.preventDefault() : onClick?.()}
    >
      {children}
      {shortcut && <kbd aria-hidden="true">{shortcut}</kbd>}
    </button>
  );
}

interface ItemProps {
  readonly current: boolean;
  /** Tab stops at one item of a list. By default it is the current one. */
  readonly tabStop?: boolean;
  readonly children: ComponentChildren;
  onClick(): void;
}

export function Item({ current, tabStop = current, onClick, children }: ItemProps): VNode {
  return (
    <button type="button" class="item" aria-current={current} tabIndex={tabStop ? 0 : -1} onClick={onClick}>
      {children}
    </button>
  );
}

/** What is read in a detail pane, between its header and its buttons. */
export function Content({ label, children }: { label: string; children: ComponentChildren }): VNode {
  return <div class="scroll" tabIndex={0} role="region" aria-label={label}>{children}</div>;
}

export function ViewHeader({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <header class="view-header">
      <h1>{title}</h1>
      <p>{children}</p>
    </header>
  );
}
