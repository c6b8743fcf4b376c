/** One section of the config: its fields, what each entry does, and what a save changes. */
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { counted } from "../../base/wording.ts";
import type { AccessChange, Finding, SettingView } from "../protocol.ts";
import { ask } from "./client.ts";
import { changeOf, type Draft } from "./draft.ts";
import type { Drafts } from "./drafts.ts";
import { Field, FormPanel, Switch } from "./fields.tsx";
import { useAction, useAnswer, useSettled } from "./hooks.ts";
import { Button, Icon, Notice } from "./parts.tsx";
import { Untrusted } from "./text.tsx";

interface Props {
  readonly id: SettingView["section"];
  readonly title: string;
  readonly description: string;
  readonly settings: readonly SettingView[];
  readonly drafts: Drafts;
  readonly revision: string;
  readonly children: ComponentChildren;
  onSaved(): void;
}

export function Section(
  { id, title, description, settings, drafts, revision, onSaved, children }: Props,
): VNode {
  const changes = settings.flatMap((setting) => changeOf(setting, drafts.settings[setting.key]) ?? []);
  const settled = useSettled(JSON.stringify(changes));
  const checked = useAnswer("checkSettings", { section: id, changes: JSON.parse(settled) }, revision);
  const upToDate = checked.current && settled === JSON.stringify(changes);
  const { findings = [], access = [] } = checked.data ?? {};
  const [saved, setSaved] = useState<readonly AccessChange[]>();
  const action = useAction();
  const set = (edited: Parameters<Drafts["setSettings"]>[0]) => {
    setSaved(undefined);
    drafts.setSettings(edited);
  };
  // The drafts go by themselves, once the settings that come back hold them.
  const save = () =>
    action.run(async () => {
      setSaved(await ask("saveSettings", { changes }));
      onSaved();
    });
  const having = (severity: Finding["severity"]) =>
    findings.filter((finding) => finding.severity === severity);
  const named = ({ key, entry, message }: Finding) =>
    `${settings.find((setting) => setting.key === key)?.label}: ${entry} – ${message}`;
  const [errors, warnings] = [having("error"), having("warning")];
  const typed = warnings.filter(({ key, entry }) =>
    changes.some((change) => change.key === key && "add" in change && change.add.includes(entry))
  );
  // Their warnings stand beside them. Here they are only named, to leave room for what agents gain.
  const listed = (doubtful: readonly Finding[]) =>
    `look at ${counted(doubtful.length, "entry", "entries")}:  ${
      doubtful.map(({ entry }) => entry).join("  ·  ")
    }`;
  return (
    <FormPanel
      title={title}
      description={description}
      onSubmit={save}
      status={
        <div class="status-area bounded">
          <Notice tone="error" text={errors.map(named).join("\n") || (action.problem ?? checked.problem)} />
          {saved
            ? upToDate && (
              <Notice
                tone={warnings.length > 0 ? "warning" : "good"}
                text={warnings.length > 0 ? `Saved, but ${listed(warnings)}` : "Saved."}
              />
            )
            : <Notice tone="warning" text={typed.length > 0 ? `Before you save, ${listed(typed)}` : ""} />}
          <Access
            warnings={warnings}
            heading={saved ? "What changed for agents" : "What saving changes for agents"}
            changes={saved ?? (changes.length > 0 ? access : [])}
          />
        </div>
      }
      buttons={
        <>
          <Button
            kind="primary"
            disabled={changes.length === 0 || action.busy || (upToDate && errors.length > 0)}
          >
            Save
          </Button>
          <Button
            disabled={changes.length === 0}
            onClick={() => set(Object.fromEntries(settings.map(({ key }) => [key, undefined])))}
          >
            Discard
          </Button>
        </>
      }
    >
      {children}
      {settings.map((setting) => (
        <Setting
          key={setting.key}
          setting={setting}
          draft={drafts.settings[setting.key]}
          findings={findings.filter(({ key }) => key === setting.key)}
          onEdit={(draft) => set({ [setting.key]: draft })}
        />
      ))}
    </FormPanel>
  );
}

function Access(
  { heading, changes, warnings }: {
    heading: string;
    changes: readonly AccessChange[];
    warnings: readonly Finding[];
  },
): VNode | null {
  if (changes.length === 0) return null;
  const doubted = new Set<string | undefined>(warnings.map(({ entry }) => entry));
  return (
    <section class="access" aria-label={heading}>
      <h3>{heading}</h3>
      {changes.map(({ gain, text, entry }) => (
        <p key={text}>
          <span class={gain ? "tag waiting" : "tag"}>{gain ? "Gain" : "Lose"}</span>{" "}
          <span>
            <Untrusted
              text={doubted.has(entry) ? `${text}, if the entry takes effect: see its warning` : text}
            />
          </span>
        </p>
      ))}
    </section>
  );
}

interface SettingProps {
  readonly setting: SettingView;
  readonly draft: Draft | undefined;
  readonly findings: readonly Finding[];
  onEdit(draft: Draft): void;
}

function Setting({ setting: { key, label, help, value }, draft, findings, onEdit }: SettingProps): VNode {
  if (typeof value === "boolean") {
    return <Switch id={key} label={label} help={help} on={(draft ?? value) === true} set={onEdit} />;
  }
  const { base, text } = typeof draft === "object" ? draft : { base: value, text: value.join("\n") };
  return (
    <Field id={key} label={label} help={help}>
      <textarea
        id={key}
        class="mono"
        rows={Math.min(12, text.split("\n").length + 1)}
        spellcheck={false}
        aria-invalid={findings.some(({ severity }) => severity === "error")}
        value={text}
        onInput={(event) => onEdit({ base, text: event.currentTarget.value })}
      />
      <dl class="findings">
        {findings.map(({ entry, severity, message }) => (
          <div key={entry} class={severity}>
            <dt class="mono">
              <Untrusted text={entry} />
            </dt>
            <dd>
              {severity !== "note" && <Icon name="warning" />}{" "}
              <span>
                <Untrusted text={message} />
              </span>
            </dd>
          </div>
        ))}
      </dl>
    </Field>
  );
}
