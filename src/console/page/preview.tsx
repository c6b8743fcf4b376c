import type { VNode } from "preact";
import type { Preview } from "../../approval/request.ts";
import { Diffs } from "./diff.tsx";
import { Notice } from "./parts.tsx";
import { Untrusted } from "./text.tsx";

/** All of a preview but its title. */
export function PreviewBody({ warnings, body, details, diffs }: Omit<Preview, "title">): VNode {
  return (
    <>
      {warnings?.map((warning) => <Notice key={warning} tone="warning" text={warning} />)}
      {body !== undefined && (
        <pre class="verbatim">
          <Untrusted text={body} lines />
        </pre>
      )}
      {details && details.length > 0 && (
        <ul class="facts">
          {details.map((detail, i) => (
            <li key={i}>
              <Untrusted text={detail} />
            </li>
          ))}
        </ul>
      )}
      {diffs && <Diffs diffs={diffs} />}
    </>
  );
}
