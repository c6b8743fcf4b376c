import type { VNode } from "preact";
import type { Preview } from "../../approval/request.ts";
import { counted } from "../../base/wording.ts";
import { Diffs, type FileControl } from "./diff.tsx";
import { Notice } from "./parts.tsx";
import { Untrusted } from "./text.tsx";

/** More than this would push a diff out of sight. */
const FACTS_BEFORE_DIFF = { lines: 4, characters: 360 };

function Facts({ facts }: { facts: readonly string[] }): VNode | null {
  if (facts.length === 0) return null;
  return (
    <ul class="facts">
      {facts.map((fact, i) => (
        <li key={i}>
          <Untrusted text={fact} />
        </li>
      ))}
    </ul>
  );
}

/** All of a preview but its title. */
export function PreviewBody(
  { warnings, body, details = [], diffs, control }: Omit<Preview, "title"> & { control?: FileControl },
): VNode {
  const { lines, characters } = FACTS_BEFORE_DIFF;
  const crowded = Boolean(diffs?.length) && (details.length > lines || details.join("").length > characters);
  // A file without a diff shows nowhere else, so a line is folded away first if it repeats the diffs or is about their folders.
  const diffed = new Set(diffs?.map(({ path }) => path));
  const repeats = (fact: string) =>
    /^(in|create folder|remove folder) /.test(fact) ||
    diffed.has(fact.replace(/^\w+( to)? | \([^()]*\)$/g, ""));
  const shown = crowded ? details.filter((fact) => !repeats(fact)).slice(0, lines) : details;
  const folded = details.filter((fact) => !shown.includes(fact));
  return (
    <>
      {warnings?.map((warning) => <Notice key={warning} tone="warning" text={warning} />)}
      {body !== undefined && (
        <pre class="verbatim">
          <Untrusted text={body} lines />
        </pre>
      )}
      <Facts facts={shown} />
      {folded.length > 0 && (
        <details class="folded">
          <summary>{counted(folded.length, shown.length > 0 ? "more detail" : "detail")}</summary>
          <Facts facts={folded} />
        </details>
      )}
      {diffs && <Diffs diffs={diffs} control={control} />}
    </>
  );
}
