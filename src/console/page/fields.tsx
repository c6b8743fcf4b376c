/** What the config's sections and the groups' own forms are both built from. */
import type { ComponentChildren, VNode } from "preact";

interface PanelProps {
  readonly title: string;
  readonly description: string;
  /** Stays in sight, just above the buttons. */
  readonly status: ComponentChildren;
  readonly buttons: ComponentChildren;
  readonly children: ComponentChildren;
  onSubmit(): void;
}

export function FormPanel(
  { title, description, status, buttons, children, onSubmit }: PanelProps,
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
      <div class="scroll" tabIndex={-1}>{children}</div>
      {status}
      <footer>{buttons}</footer>
    </form>
  );
}

interface FieldProps {
  /** Of the control that the label names. */
  readonly id: string;
  readonly label: string;
  readonly help?: string;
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
  { on, set, ...field }: FieldProps & { on: boolean; set(on: boolean): void },
): VNode {
  return (
    <Field {...field}>
      <input id={field.id} type="checkbox" role="switch" checked={on} onChange={() => set(!on)} />
    </Field>
  );
}
