import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { FileDiff } from "../../approval/request.ts";
import { counted, grouped } from "../../base/wording.ts";
import { Button } from "./parts.tsx";
import { type Row, rowsOf } from "./patch.ts";
import { PathName } from "./paths.tsx";
import { Untrusted } from "./text.tsx";

/** The browser lays out only the blocks that are in view. */
const BLOCK_ROWS = 100;
const ROWS_AT_ONCE = 12_000;
const SIGNS = { added: "+", removed: "−", same: "", note: "" };

/** What stands beside a file's name. It should keep its identity from one render to the next. */
export type FileControl = (path: string) => VNode | null;

export function Diffs({ diffs, control }: { diffs: readonly FileDiff[]; control?: FileControl }): VNode {
  // The page renders at every poll. The same elements again cost it nothing.
  return useMemo(() => {
    let room = ROWS_AT_ONCE;
    const files = diffs.map(({ path, patch }) => {
      const rows = rowsOf(patch);
      const atFirst = Math.max(BLOCK_ROWS, room);
      room -= Math.ceil(rows.length / BLOCK_ROWS) * BLOCK_ROWS;
      return { path, rows, atFirst };
    });
    return (
      <div class="diffs">
        {files.length > 1 && (
          <p class="diff-total">
            {counted(files.length, "file")} <Tally rows={files.flatMap(({ rows }) => rows)} />
          </p>
        )}
        {files.map((file, i) => <FileRows key={`${i} ${file.path}`} {...file} control={control} />)}
      </div>
    );
  }, [diffs, control]);
}

function Tally({ rows }: { rows: readonly Row[] }): VNode {
  const count = (kind: Row["kind"]) => grouped(rows.filter((row) => row.kind === kind).length);
  return (
    <span class="tally">
      <span class="plus">+{count("added")}</span> <span class="minus">−{count("removed")}</span>
    </span>
  );
}

function FileRows(
  { path, rows, atFirst, control }: {
    path: string;
    rows: readonly Row[];
    atFirst: number;
    control?: FileControl;
  },
): VNode {
  const [limit, setLimit] = useState(atFirst);
  const blocks = Array.from(
    { length: Math.ceil(Math.min(limit, rows.length) / BLOCK_ROWS) },
    (_, i) => rows.slice(i * BLOCK_ROWS, (i + 1) * BLOCK_ROWS),
  );
  return (
    <details class="diff" open={rows.length > 0}>
      <summary>
        <PathName path={path} />
        {rows.length > 0 && <Tally rows={rows} />}
        {control?.(path)}
      </summary>
      {blocks.map((block, i) => (
        <div key={i} class={block.length === BLOCK_ROWS ? "block" : undefined}>{block.map(line)}</div>
      ))}
      {rows.length > limit && (
        <div class="more">
          <Button onClick={() => setLimit(limit + ROWS_AT_ONCE)}>
            Show more: {counted(rows.length - limit, "line")} not shown yet
          </Button>
        </div>
      )}
    </details>
  );
}

/** The style sheet draws over each space and tab, so that the text can still be copied as it is. */
function withSpacing(text: string): VNode {
  return (
    <>
      {text.split(/(\t| +|\p{Zs})/u).map((part, i) =>
        i % 2 === 0
          ? <Untrusted key={i} text={part} />
          : (
            <span key={i} class={part === "\t" ? "tab" : part[0] === " " ? "spaces" : "odd-space"}>
              {part}
            </span>
          )
      )}
    </>
  );
}

function line({ kind, text, before, after, changed, spacing }: Row): VNode {
  // In a file with Windows line ends, spelling each one out would bury the change.
  const crlf = text.endsWith("\r");
  const shown = crlf ? text.slice(0, -1) : text;
  const part = (start: number, end?: number) =>
    spacing ? withSpacing(shown.slice(start, end)) : <Untrusted text={shown.slice(start, end)} />;
  return (
    <div class={`line ${kind}`} data-before={before} data-after={after}>
      <code data-sign={SIGNS[kind]} class={crlf ? "crlf" : undefined}>
        {changed
          ? [part(0, changed[0]), <em key="changed">{part(...changed)}</em>, part(changed[1])]
          : part(0)}
      </code>
    </div>
  );
}
