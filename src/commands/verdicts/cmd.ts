/** cmd has no grammar to speak of, so only a line of plain words is understood. */
import { dynamic, literalOrGlob, type Script, type Step } from "./script.ts";

const SPECIAL = /[&|<>^%!()]|[^\P{Cc}\t]/u;
const PLAIN_LINE = /^(?:\s+(?:[^\s"]+|"[^"]*(?<!\\)"))*\s*$/;
const COMMENT = /^(rem( |$)|::|echo off$)/i;

const bare = (line: string): string => line.trim().replace(/^@/, "");

export function parseCmd(source: string): Script {
  return { dialect: "cmd", steps: source.split("\n").flatMap(stepsOf) };
}

function stepsOf(typed: string): Step[] {
  const line = bare(typed);
  if (COMMENT.test(line)) return [];
  const plain = !SPECIAL.test(line) && PLAIN_LINE.test(` ${line}`);
  if (plain) return commandIn(line);
  // Split roughly all the same, so that a denied or unlisted program is refused rather than asked about.
  const pieces =
    line.replace(/\^(.?)/g, (_, escaped) => /[&|]/.test(escaped) ? "_" : escaped).replace(/\d?>&\d/g, "")
      .match(/(?:[^"&|]|"[^"]*"?)+/g) ?? [];
  return [
    { type: "unknown", source: line, why: "only plain cmd commands are understood" },
    ...pieces.flatMap((piece) => commandIn(piece.replace(/^[\s(@]+|[\s)]+$/g, ""))),
  ];
}

function commandIn(source: string): Step[] {
  const [name, ...args] = (source.match(/(?:[^\s"]|"[^"]*")+/g) ?? [])
    .map((word) => word.replaceAll('"', "")).map((text) =>
      text.startsWith("~") ? dynamic(text) : literalOrGlob(text)
    );
  if (name === undefined) return [];
  // Even a plain `cd` may not move the shell: it stays on its drive.
  const steps: Step[] = [{ type: "command", command: { source, name, args, runs: "maybe" } }];
  // Built-in commands also split their arguments at these, and at a switch in the middle of a word.
  const splits = /^(type|dir|cd)$/i.test(name.text) && /[,;=]|\S\//.test(source);
  return splits ? [...steps, { type: "unknown", source, why: "cmd may split its arguments further" }] : steps;
}

/** The lines as the one line that `cmd /c` takes. A comment would swallow all that follows it. */
export function cmdLine(source: string): string {
  return source.split("\n").map(bare).filter((line) => line !== "" && !COMMENT.test(line)).join("&") || "rem";
}
