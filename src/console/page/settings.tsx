import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Finding, SettingChange, SettingView } from "../protocol.ts";
import { ask } from "./client.ts";
import { Field, FormPanel, Switch } from "./fields.tsx";
import { GroupForm } from "./group_form.tsx";
import { useAction, useAnswer, useSettled } from "./hooks.ts";
import { Button, Notice, ViewHeader } from "./parts.tsx";
import { addressOf } from "./route.ts";
import { Untrusted } from "./text.tsx";

const SECTIONS = [
  { id: "folders", title: "Folders", description: "What agents can see. One entry a line." },
  { id: "commands", title: "Commands", description: "What agents can run. One entry a line." },
  { id: "groups", title: "Tool groups", description: "A group that is off is not offered to agents at all." },
];

/** What the person has typed or switched, by key. */
type Drafts = Readonly<Record<string, string | boolean | undefined>>;

export function Settings({ form = "folders", parameter }: { form?: string; parameter?: string }): VNode {
  const [saves, setSaves] = useState(0);
  const [drafts, setDrafts] = useState<Drafts>({});
  const { data, problem } = useAnswer("settings", {}, saves);
  const section = SECTIONS.find(({ id }) => id === form);
  const groupForm = data?.forms.find(({ id }) => id === form);
  const settingsIn = (id: string) => data?.settings.filter((setting) => setting.section === id) ?? [];
  return (
    <div class="split">
      <nav class="list" aria-label="Settings">
        <ViewHeader title="Settings">Running servers take up a change at once.</ViewHeader>
        {[...SECTIONS, ...data?.forms ?? []].map(({ id, title }) => (
          <a
            key={id}
            class="item"
            href={addressOf({ view: "settings", form: id })}
            aria-current={id === form}
          >
            <strong>{title}</strong>
            {changesOf(settingsIn(id), drafts).length > 0 && <span class="meta">Not saved yet</span>}
          </a>
        ))}
        {data && (
          <p class="none">
            Kept in <Untrusted text={data.configFile} />
          </p>
        )}
      </nav>
      <section class="detail">
        <Notice tone="error" text={problem} />
        {data && section && (
          <Section
            key={form}
            {...section}
            settings={settingsIn(form)}
            drafts={drafts}
            setDrafts={setDrafts}
            onSaved={() => setSaves(saves + 1)}
          />
        )}
        {groupForm && <GroupForm key={`${form} ${parameter}`} form={groupForm} parameter={parameter} />}
        {data && !section && !groupForm && (
          <Notice tone="warning" text="That form belongs to a tool group that is off." />
        )}
      </section>
    </div>
  );
}

function changesOf(settings: readonly SettingView[], drafts: Drafts): SettingChange[] {
  return settings.flatMap(({ key, value }): SettingChange[] => {
    const draft = drafts[key];
    if (draft === undefined || draft === value) return [];
    if (typeof draft === "boolean" || typeof value === "boolean") return [{ key, on: draft === true }];
    const entries = new Set(draft.split("\n").map((line) => line.trim()).filter(Boolean));
    const add = [...entries].filter((entry) => !value.includes(entry));
    const remove = value.filter((entry) => !entries.has(entry));
    return add.length + remove.length > 0 ? [{ key, add, remove }] : [];
  });
}

interface SectionProps {
  readonly title: string;
  readonly description: string;
  readonly settings: readonly SettingView[];
  readonly drafts: Drafts;
  setDrafts(drafts: Drafts): void;
  onSaved(): void;
}

function Section({ title, description, settings, drafts, setDrafts, onSaved }: SectionProps): VNode {
  const changes = changesOf(settings, drafts);
  const settled = JSON.parse(useSettled(JSON.stringify(changes)));
  const { data: findings = [], problem } = useAnswer("checkSettings", { changes: settled });
  const [saved, setSaved] = useState(false);
  const action = useAction();
  const discard = () =>
    setDrafts({ ...drafts, ...Object.fromEntries(settings.map(({ key }) => [key, undefined])) });
  const save = () =>
    action.run(async () => {
      await ask("saveSettings", { changes });
      discard();
      setSaved(true);
      onSaved();
    });
  const blocked = changes.length === 0 || action.busy ||
    findings.some(({ severity }) => severity === "error");
  return (
    <FormPanel
      title={title}
      description={description}
      problem={action.problem ?? problem}
      success={saved && changes.length === 0 ? "Saved." : undefined}
      onSubmit={save}
      buttons={
        <>
          <Button kind="primary" disabled={blocked}>Save</Button>
          <Button disabled={changes.length === 0} onClick={discard}>Discard</Button>
        </>
      }
    >
      {settings.map((setting) => (
        <Setting
          key={setting.key}
          setting={setting}
          draft={drafts[setting.key]}
          findings={findings.filter(({ key }) => key === setting.key)}
          onEdit={(draft) => setDrafts({ ...drafts, [setting.key]: draft })}
        />
      ))}
    </FormPanel>
  );
}

interface SettingProps {
  readonly setting: SettingView;
  readonly draft: Drafts[string];
  readonly findings: readonly Finding[];
  onEdit(draft: string | boolean): void;
}

function Setting({ setting: { key, label, help, value }, draft, findings, onEdit }: SettingProps): VNode {
  const notices = findings.map(({ severity, message }) => (
    <Notice key={message} tone={severity} text={message} />
  ));
  if (typeof value === "boolean") {
    return (
      <Switch id={key} label={label} help={help} on={(draft ?? value) === true} set={onEdit}>
        {notices}
      </Switch>
    );
  }
  const text = typeof draft === "string" ? draft : value.join("\n");
  return (
    <Field id={key} label={label} help={help}>
      <textarea
        id={key}
        class="mono"
        rows={Math.min(9, text.split("\n").length + 1)}
        spellcheck={false}
        aria-invalid={findings.some(({ severity }) => severity === "error")}
        value={text}
        onInput={(event) => onEdit(event.currentTarget.value)}
      />
      {notices}
    </Field>
  );
}
