/** What the config's sections and the groups' own forms are both built from. */
import type { ComponentChildren, VNode } from "preact";
import { Notice } from "./parts.tsx";

interface PanelProps {
  readonly title: string;
  readonly description: string;
  readonly problem: string | undefined;
  readonly success: string | undefined;
  readonly buttons: ComponentChildren;
  readonly children: ComponentChildren;
  onSubmit(): void;
}

export function FormPanel(
  { title, description, problem, success, buttons, children, onSubmit }: PanelProps,
): VNode {
  const submit = (event: Event) => {
    event.preventDefault();
    onSubmit();
  };
  return (
    <form onSubmit={submit} autocomplete="off">
      <header>
        <h2>{title}</h2>
        <p class="meta">{description}</p>
      </header>
      <div class="scroll">{children}</div>
      <Notice tone="error" text={problem} />
      <Notice tone="good" text={success} />
      <footer>{buttons}</footer>
    </form>
  );
}

interface FieldProps {
  /** Of the control that the label names. */
  readonly id: string;
  readonly label: string;
  readonly help: string | undefined;
  readonly children?: ComponentChildren;
}

export function Field({ id, label, help = "", children }: FieldProps): VNode {
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <p>{help.split("`").map((part, i) => i % 2 === 1 ? <code key={i}>{part}</code> : part)}</p>
      {children}
    </div>
  );
}

export function Switch(
  { on, set, children, ...field }: FieldProps & { on: boolean; set(on: boolean): void },
): VNode {
  return (
    <Field {...field}>
      <input id={field.id} type="checkbox" role="switch" checked={on} onChange={() => set(!on)} />
      {children}
    </Field>
  );
}
