/** Paths, with the file's name first: that is the part that tells one row from the next. */
import type { VNode } from "preact";
import { grouped } from "../../base/wording.ts";
import type { Subject } from "../protocol.ts";
import { Untrusted } from "./text.tsx";

export const isPath = (text: string): boolean =>
  /^([/~]|[a-z]:[\\/]|\\\\|\S+\/\S+$)/i.test(text) && !/^\w+:\/\//.test(text);

export function splitPath(path: string): { folder: string; name: string } {
  // Outside Windows, a backslash is part of a name.
  const start = Math.max(0, path.search(path.startsWith("/") ? /[^/]+\/?$/ : /[^\\/]+[\\/]?$/));
  return { folder: path.slice(0, start), name: path.slice(start) };
}

/** The whole path, on as many lines as it needs. */
export function PathName({ path }: { path: string }): VNode {
  const { folder, name } = splitPath(path);
  return (
    <span class="path">
      <b>
        <Untrusted text={name} />
      </b>{" "}
      <span class="quiet">
        <Untrusted text={folder} />
      </span>
    </span>
  );
}

/** One line. If it is too long, its start is cut off and not its end. */
export function Folder({ path }: { path: string }): VNode {
  return (
    <span class="folder" title={path}>
      <bdi dir="ltr">
        <Untrusted text={path} />
      </bdi>
    </span>
  );
}

const LAST_PATH_OF_SENTENCE = /(?<=^[A-Z][a-z]+ (?:.* )?)(?:\/|[A-Z]:\\)(?:(?! \/).)*$/s;

/** The path that a title ends in. That of a move is where the file was, so it is not among `paths`. */
function pathIn({ title, paths }: Subject): string {
  return paths.find((path) => title.endsWith(` ${path}`)) ?? LAST_PATH_OF_SENTENCE.exec(title)?.[0] ?? "";
}

/** Names that are the same are told apart by their folders. */
function namesOf(paths: readonly string[]): string[] {
  const names = paths.map((path) => splitPath(path).name);
  return new Set(names).size === names.length
    ? names
    : paths.map((path, i) => splitPath(splitPath(path).folder).name + names[i]);
}

/** A list's row. A path in the title is cut down to its name, and its folder goes below, from `project` on. */
export function SubjectLines({ project = "", ...subject }: Subject & { project?: string }): VNode {
  const { title, paths, pathCount } = subject;
  const named = pathIn(subject);
  const { folder, name } = splitPath(named);
  const short = title.slice(0, title.length - named.length) + name;
  const within = project && folder.startsWith(project) ? folder.slice(project.length + 1) : folder;
  const others = pathCount > paths.length ? ` and ${grouped(pathCount - paths.length)} more` : "";
  return (
    <>
      <strong>
        <Untrusted text={short.replace(/^(Undo|Redo) (part of )?chg_\w+:/, "$1:")} />
      </strong>
      {within && <Folder path={within} />}
      {paths.some((path) => path !== named) && (
        <span class="names">
          <Untrusted text={namesOf(paths).join(", ") + others} />
        </span>
      )}
    </>
  );
}

/** For a place that takes only plain text. */
export function nameFirst(path: string): string {
  const { folder, name } = splitPath(path);
  return folder ? `${name} (in ${folder})` : name;
}

/** A pane's heading. The path in it is there whole, but its name comes first. */
export function Title({ title, paths }: Subject): VNode {
  const named = paths.find((path) => title.endsWith(` ${path}`));
  const { folder, name } = splitPath(named ?? "");
  return (
    <>
      <h2>
        <Untrusted text={named ? title.slice(0, -named.length) + name : title} />
      </h2>
      {folder && (
        <p class="path quiet">
          <Untrusted text={folder} />
        </p>
      )}
    </>
  );
}
