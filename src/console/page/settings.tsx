import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { ServerView } from "../protocol.ts";
import { changeOf, rebased } from "./draft.ts";
import { type Drafts, formKey, unsavedParameter } from "./drafts.ts";
import { GroupForm } from "./group_form.tsx";
import { useAnswer } from "./hooks.ts";
import { useListKeys } from "./keyboard.ts";
import { Notice, ViewHeader } from "./parts.tsx";
import { PathName } from "./paths.tsx";
import { addressOf } from "./route.ts";
import { Section } from "./section.tsx";
import { Untrusted } from "./text.tsx";

const SECTIONS = [
  { id: "folders", title: "Folders", description: "What agents can see. One entry a line." },
  { id: "commands", title: "Commands", description: "What agents can run. One entry a line." },
  { id: "groups", title: "Tool groups", description: "A group that is off is not offered to agents at all." },
] as const;

interface Props {
  readonly form?: string;
  readonly parameter?: string;
  readonly revision: string;
  readonly drafts: Drafts;
}

export function Settings({ form = "folders", parameter, revision, drafts }: Props): VNode {
  const [saves, setSaves] = useState(0);
  const { data, problem } = useAnswer("settings", {}, `${revision} ${saves}`);
  const settings = data?.settings ?? [];
  useLayoutEffect(
    () =>
      drafts.setSettings(
        Object.fromEntries(settings.map((each) => [each.key, rebased(drafts.settings[each.key], each)])),
      ),
    [data],
  );
  const pages = [...SECTIONS, ...data?.forms ?? []];
  const addressFor = (id: string) =>
    addressOf({
      view: "settings",
      form: id,
      parameter: id === form ? parameter : unsavedParameter(drafts, id),
    });
  useListKeys(pages.map(({ id }) => id), form, (id) => location.assign(addressFor(id)));
  const section = SECTIONS.find(({ id }) => id === form);
  const groupForm = data?.forms.find(({ id }) => id === form);
  const settingsIn = (id: string) => settings.filter((setting) => setting.section === id);
  const isUnsaved = (id: string) =>
    settingsIn(id).some((setting) => changeOf(setting, drafts.settings[setting.key])) ||
    unsavedParameter(drafts, id) !== undefined;
  return (
    <div class="split">
      <nav class="list" aria-label="Settings">
        <ViewHeader title="Settings">Running servers take up a change at once.</ViewHeader>
        {pages.map(({ id, title }) => (
          <a key={id} class="item" href={addressFor(id)} aria-current={id === form}>
            <strong>{title}</strong>
            {isUnsaved(id) && <span class="meta">Not saved yet</span>}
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
            revision={`${revision} ${saves}`}
            onSaved={() => setSaves(saves + 1)}
          >
            {data.servers.map((server) => <ServerNote key={server.name} {...server} section={section.id} />)}
          </Section>
        )}
        {groupForm && (
          <GroupForm key={formKey(form, parameter)} form={groupForm} parameter={parameter} drafts={drafts} />
        )}
        {data && !section && !groupForm && (
          <Notice tone="warning" text="That form belongs to a tool group that is off." />
        )}
      </section>
    </div>
  );
}

/** What a running server has that the fields below do not show. */
function ServerNote(
  { name, commandLine, otherConfig, folders, groups, section }: ServerView & { section: string },
): VNode | null {
  const bearsOn = section === "folders"
    ? /--folder|--read-only/
    : section === "groups"
    ? /tools |--read-only/
    : /(?!)/;
  if (!otherConfig && !bearsOn.test(commandLine)) return null;
  return (
    <aside class="server">
      <p>
        <b>A running server has settings from its command line.</b> <span class="quiet">{name}</span>
      </p>
      {otherConfig && (
        <p>
          It follows <Untrusted text={otherConfig} />, so nothing that you save here reaches it.
        </p>
      )}
      {section === "folders" && (
        <ul class="facts">
          {folders.map((folder) => (
            <li key={folder}>
              <PathName path={folder} />
            </li>
          ))}
        </ul>
      )}
      {section === "groups" && <p>Its groups: {groups.join(", ")}</p>}
      {commandLine && (
        <p class="quiet">
          To change{" "}
          <code>
            <Untrusted text={commandLine} />
          </code>, edit its entry in your client.
        </p>
      )}
    </aside>
  );
}
