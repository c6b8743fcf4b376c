/** Hides a marker program in generated commands, and runs those judged read-only in a real, unconfined shell. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { parsePosix } from "../../src/commands/verdicts/posix.ts";
import { judge } from "../../src/commands/verdicts/verdict.ts";
import { commands } from "../../src/config/sections/commands.ts";
import { testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { marker } from "./support.ts";

const SEED = Number(Deno.env.get("MARKER_SEED") ?? 3);
const RUNS = Number(Deno.env.get("MARKER_RUNS") ?? 1500);
const lists = commands.parse({});

const filled = (templates, inner) =>
  fc.tuple(fc.constantFrom(...templates), inner, inner)
    .map(([template, a, b]) => template.replace(/[①②]/g, (hole) => hole === "①" ? a : b));

const { line: grammar } = fc.letrec((tie) => ({
  word: fc.oneof(
    { maxDepth: 3, depthIdentifier: "all" },
    fc.constantFrom(
      "a",
      "M",
      "'M'",
      "$v",
      '"$v"',
      "'path[$(M)]'",
      "v",
      "-v",
      "*",
      "\\;M",
      "--pre=M",
      "'$(M)'",
    ),
    filled(["$(①)", "`①`", '"$(①)"', "'$(①)'", "<(①)", "\\$(①)", "$'\\''①'", "*(e:①:)", "=(①)"], tie("line")),
    filled(
      ["①②", '"①"', "'①'", "${u:-①}", '"${u:-①}"', "${v/①/②}", "${v:①}", "${a[①]}", "$((①))", "$[①]", "{①,②}"]
        .concat("${!v}", "${v@P}", "$path[①]", "\\①", "①\\\n②"),
      tie("word"),
    ),
  ),
  line: fc.oneof(
    { maxDepth: 4, depthIdentifier: "all" },
    fc.constantFrom("M", "ls", "echo M", "v='path[$(M)]'"),
    filled(
      [
        "echo ① ②",
        "test ① ②",
        "[ ① -eq ② ]",
        "[[ ① == ② ]]",
        "[[ ① -eq ② ]]",
        "printf ① ②",
        "printf %d ①",
        "v=①",
      ]
        .concat(
          "env ① ②",
          "command ① ②",
          "timeout 9 ① ②",
          "echo a | xargs ① ②",
          "find . -exec ① \\;",
          "exit ①",
        )
        .concat("cat <<E\n①\nE", "cat <<'E'\n①\nE", "cat <<< ①", "echo &>/dev/null ①", "sed ① a", "cd ①")
        .concat(
          "for i in ①; do echo ②; done",
          "case ① in ②) ls;; esac",
          "sort --compress-program=① a",
          "echo #①",
        ),
      tie("word"),
    ),
    filled(
      ["①; ②", "①\n②", "① && ②", "① || ②", "① | ②", "(①)", "{ ①; }", "! ①", "① # ②", "① \\\n②"],
      tie("line"),
    ),
  ),
}));

/** Scraps of syntax in any order, to find where the parser and the shell disagree. */
const SCRAPS = [
  ..."'\"`\\\n #$(){}[];|&<=!~*",
  "$(",
  "${v",
  ":-",
  "<<E\n",
  "<<-E\n",
  "\nE\n",
  "\\\n",
  "$'",
  "$((",
  "))",
]
  .concat(" M", ";M;", "\nM\n", "$(M)", "`M`", "echo ", "case a in a)", "esac", "\t", "\r", "\u00a0");
const scraps = fc.array(fc.constantFrom(...SCRAPS), { minLength: 2, maxLength: 9 }).map((all) =>
  `echo ${all.join("")}`
);

for (const [shell, dialect] of [["bash", "bash"], ["dash", "posix"], ["zsh", "posix"]]) {
  testWith([shell], `the marker never runs in a command judged read-only for ${shell}`, async () => {
    await using ws = new Workspace({ files: { a: "a\n", "-v": "", "../bin/keep": "" } });
    const hidden = marker(ws.path("../bin/M"));
    const env = { PATH: `${ws.path("../bin")}:/usr/bin:/bin`, HOME: ws.home };
    const start = (text) =>
      new Deno.Command(shell, { args: ["-c", text], cwd: ws.root, env, clearEnv: true, stdin: "null" })
        .outputSync();
    const sources = [grammar, grammar.map((line) => `v='path[$(M)]'; ${line}`), scraps];
    const candidates = (await Promise.all(sources.map((each) =>
      fc.sample(each, { seed: SEED, numRuns: RUNS })
    ))).flat();
    const readOnly = [...new Set(candidates)]
      .filter((text) =>
        text.includes("M") && judge(parsePosix(text, dialect), { lists }).level === "read-only"
      );
    assert.ok(readOnly.length > 100, `only ${readOnly.length} were read-only`);
    for (const text of readOnly) {
      start(text);
      assert.ok(!hidden.ran, `it ran in ${JSON.stringify(text)}`);
    }
    start("echo $(M)");
    assert.ok(hidden.ran);
  });
}
