import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { SetupField } from "../../gate/setup_state.ts";
import type { FormSummary } from "../protocol.ts";
import { ask } from "./client.ts";
import { type Drafts, formKey, type Typed } from "./drafts.ts";
import { Field, FormPanel, Switch } from "./fields.tsx";
import { useAction, useAnswer } from "./hooks.ts";
import { Button, Notice } from "./parts.tsx";
import { PreviewBody } from "./preview.tsx";

/** A form that a tool group adds. A secret goes from here to the server, and never comes back. */
export function GroupForm(
  { form, parameter, drafts }: { form: FormSummary; parameter: string | undefined; drafts: Drafts },
): VNode {
  const address = { id: form.id, parameter };
  const [saves, setSaves] = useState(0);
  const { data, problem } = useAnswer("form", address, saves);
  const key = formKey(form.id, parameter);
  const typed = drafts.forms[key] ?? {};
  const setTyped = (values: Typed) => drafts.setForm(key, values);
  const [success, setSuccess] = useState<string>();
  const action = useAction();
  const submit = () =>
    action.run(async () => {
      setSuccess(undefined);
      const entries = data?.fields.map(({ name, value }) => [name, typed[name] ?? value]) ?? [];
      setSuccess(await ask("submitForm", { ...address, values: Object.fromEntries(entries) }));
      setTyped({});
      setSaves(saves + 1);
    });
  return (
    <FormPanel
      {...form}
      status={
        <>
          <Notice tone="error" text={action.problem ?? problem} />
          <Notice tone="good" text={success} />
        </>
      }
      onSubmit={submit}
      buttons={
        <Button kind="primary" disabled={!data || action.busy}>{action.busy ? "Checking…" : "Save"}</Button>
      }
    >
      <PreviewBody
        details={[parameter && `For ${parameter}`, data?.status].filter((fact): fact is string => !!fact)}
      />
      {data?.fields.map((field) => (
        <Input
          key={field.name}
          field={field}
          typed={typed[field.name]}
          set={(value) => setTyped({ ...typed, [field.name]: value })}
        />
      ))}
    </FormPanel>
  );
}

interface InputProps {
  readonly field: SetupField;
  readonly typed: string | undefined;
  set(value: string | undefined): void;
}

function Input(
  { field: { name, label, help, kind, value, placeholder, stored }, typed, set }: InputProps,
): VNode {
  const naming = { id: `field-${name}`, label, help };
  if (kind === "flag") {
    return (
      <Switch
        {...naming}
        on={(typed ?? value) === "true"}
        set={(on) => set(String(on))}
      />
    );
  }
  const secret = kind === "secret";
  const removing = secret && typed === "";
  const storedHint = removing
    ? "It will be removed when you save."
    : "Stored, and never shown. Type to replace it.";
  return (
    <Field {...naming}>
      <div class="row">
        <input
          id={naming.id}
          {...secret ? { type: "password", autocomplete: "new-password" } : { type: "text" }}
          spellcheck={false}
          placeholder={stored ? storedHint : placeholder}
          value={typed ?? value ?? ""}
          // Emptying a secret's field leaves the secret alone. Only the button removes it.
          onInput={({ currentTarget: { value } }) => set(secret && value === "" ? undefined : value)}
        />
        {stored && (
          <Button onClick={() => set(removing ? undefined : "")}>{removing ? "Keep" : "Remove"}</Button>
        )}
      </div>
    </Field>
  );
}
