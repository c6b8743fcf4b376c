import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { visibleLine } from "../../base/wording.ts";
import { Field, FormPanel } from "./fields.tsx";
import { useKeys } from "./keyboard.ts";
import { Button } from "./parts.tsx";
import { nameFirst, splitPath } from "./paths.tsx";
import { clockTime, dayOf } from "./text.tsx";
import { useUndo } from "./undo.tsx";

const SPANS = [[10, "10 minutes"], [30, "30 minutes"], [60, "hour"], [180, "3 hours"], [
  1440,
  "24 hours",
]] as const;
const CHOSEN_TIME = "time";

interface Props {
  readonly projects: readonly string[];
  readonly initial: string | undefined;
  close(): void;
  refresh(): void;
}

/** Takes back everything from a time on, in one project or in all. */
export function Rewind({ projects, initial = "", close, refresh }: Props): VNode {
  const [project, setProject] = useState(initial);
  const [span, setSpan] = useState("60");
  const [time, setTime] = useState("");
  const undo = useUndo(refresh);
  useKeys({ Escape: undo.question ? undefined : close });
  const first = useRef<HTMLSelectElement>(null);
  useLayoutEffect(() => first.current?.focus(), []);
  const start = () => span === CHOSEN_TIME ? new Date(time).getTime() : Date.now() - Number(span) * 60_000;
  const preview = () => {
    const since = start();
    const where = project ? splitPath(project).name : "all projects";
    undo.start(
      { since, paths: project ? [project] : undefined },
      `Undo all changes in ${where} from ${dayOf(since)}, ${clockTime(since)} on`,
    );
  };
  return undo.question ?? (
    <FormPanel
      title="Undo back to a time"
      description="You first see it as one diff, with whatever cannot be taken back."
      onSubmit={preview}
      status={undo.status}
      buttons={
        <>
          <Button kind="primary" disabled={undo.busy || !(start() >= 0)}>Preview</Button>
          <Button shortcut="Escape" onClick={close}>Close</Button>
        </>
      }
    >
      <Field id="span" label="Take back">
        <select id="span" ref={first} value={span} onChange={(event) => setSpan(event.currentTarget.value)}>
          {SPANS.map(([minutes, name]) => <option key={minutes} value={minutes}>The last {name}</option>)}
          <option value={CHOSEN_TIME}>Everything from a time that I choose</option>
        </select>
      </Field>
      {span === CHOSEN_TIME && (
        <Field id="time" label="From">
          <input
            id="time"
            type="datetime-local"
            defaultValue={time}
            onInput={(event) => setTime(event.currentTarget.value)}
          />
        </Field>
      )}
      <Field id="where" label="In">
        <select id="where" value={project} onChange={(event) => setProject(event.currentTarget.value)}>
          <option value="">All projects</option>
          {projects.map((each) => <option key={each} value={each}>{visibleLine(nameFirst(each))}</option>)}
        </select>
      </Field>
    </FormPanel>
  );
}
