/** Random real commands, git operations and file tools. Undoing them must give back the tree and git's state. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { ANY_PROGRAM, bloat, GIT_IDENTITY, PADDING, settle, stateOf } from "../changes/command_support.ts";
import { changeIn, ownVolumes, startServer } from "../changes/support.ts";
import { git } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";

const name = fc.constantFrom(
  "a",
  "b",
  "d",
  "d/a",
  "d/e",
  "d/link",
  "n",
  "n/m",
  "empty",
  "x.log",
  "'s p'",
  "crlf",
);
const line = (template) => fc.tuple(name, name, fc.nat(9)).map((values) => template(...values));
const fileCommand = fc.oneof(
  ...[
    (a) => `sed -i s/x/yx/ ${a}`,
    (a, _, n) => `echo x${n} > ${a}`,
    (a, _, n) => `printf 'x\\r\\n\\0${n}' >> ${a}`,
    (a) => `rm -rf ${a}`,
    (a, b) => `mv ${a} ${b}`,
    (a, b) => `cp -a ${a} ${b}`,
    (a) => `mkdir -p ${a}/q`,
    (a, b) => `ln -sfn ${a} ${b}`,
    (a, _, n) => `chmod ${["755", "700", "750"][n % 3]} ${a}`,
    (a, b) => `rm -rf ${a}; mkdir -p ${a} && echo x > ${a}/in; rm -rf ${b}`,
    (a, _, n) => `touch -r ${a} t && printf ${n} | dd of=${a} conv=notrunc && touch -r t ${a}; rm -f t`,
  ].map(line),
);
const gitCommand = fc.constantFrom(
  "git add -A",
  "git add -A && git commit -m next",
  "git commit -a --amend -m amended",
  "git reset --hard HEAD~1",
  "git checkout .",
  "git clean -fdx",
  "git stash -u",
  "git stash pop",
  "git stash drop",
  "git checkout -b topic/one",
  "git checkout side",
  "git branch -D side",
  "git rebase side",
  "git merge side",
  "git tag -d v1",
  "git gc",
  "git reflog expire --expire=now --all && git gc --prune=now",
  "rm -rf .git",
  "git init",
);
const toolName = name.map((text) => text.replaceAll("'", ""));
const anyCall = fc.oneof(
  { weight: 5, arbitrary: fileCommand.map((command) => ["sh_exec", { command }]) },
  { weight: 5, arbitrary: gitCommand.map((command) => ["sh_exec", { command }]) },
  { weight: 1, arbitrary: toolName.map((path) => ["fs_write", { path, content: "x by a tool\n" }]) },
  { weight: 1, arbitrary: toolName.map((path) => ["fs_edit", { path, old_str: "x", new_str: "xx" }]) },
  { weight: 1, arbitrary: toolName.map((path) => ["fs_delete", { path }]) },
);

function plant(ws, folder: string, large: boolean) {
  const put = (file, text = `x in ${file}\n`) => ws.write(`${folder}/${file}`, text);
  const here = (...args) => git(ws.path(folder), ...args);
  for (const file of ["a", "b", "d/a", "d/e/b", "s p", ...large ? PADDING : []]) put(file);
  put(".gitignore", "*.log\n");
  put(".gitattributes", "crlf text\n");
  put("crlf", "x\r\ny\r\n");
  Deno.chmodSync(ws.path(folder, "a"), 0o751);
  Deno.symlinkSync("e/b", ws.path(folder, "d/link"));
  here("init");
  for (const [branch, file] of [["side", "a"], ["main", "b"]]) {
    here("add", "-A");
    here("commit", "-m", file);
    here("checkout", "-B", branch, "main");
    put(file, "x, later\n");
  }
  here("commit", "-am", "last");
  here("tag", "v1");
  put("d/a", "x, stashed\n");
  here("stash");
  put("x.log");
  Deno.mkdirSync(ws.path(folder, "empty"));
}

export async function undoCommands({ runs, seed, acrossVolumes = false, watched = true, large = false }) {
  await using ws = new Workspace({ config: { ...ANY_PROGRAM, search: { watch_files: watched } } });
  ws.write("../.gitconfig", GIT_IDENTITY);
  if (large) bloat(ws);
  await using agent = await startServer(ws, { mounts: acrossVolumes ? ownVolumes(ws.root) : undefined });
  const figures = { sequences: 0, calls: 0, changes: 0 };

  await fc.assert(
    fc.asyncProperty(fc.array(anyCall, { minLength: 6, maxLength: 14, size: "max" }), async (calls) => {
      const folder = ws.path(`run${figures.sequences}`);
      plant(ws, `run${figures.sequences++}`, large);
      if (large) await settle(folder);
      const start = stateOf(folder);
      const made = [];
      let before = start;
      for (const [tool, args] of calls) {
        const where = tool === "sh_exec"
          ? { working_dir: folder, unconfined: true }
          : { path: `${folder}/${args.path}` };
        const { text } = await agent.call(tool, { ...args, ...where });
        assert.doesNotMatch(text, /unexpectedly|meantime|left out|Not in history/);
        const after = stateOf(folder);
        if (text.includes("[change ")) made.push({ id: changeIn(text), before });
        else assert.deepEqual(after, before, `${JSON.stringify(args)} changed something unrecorded: ${text}`);
        before = after;
      }
      figures.calls += calls.length;
      figures.changes += made.length;
      if (made.length > 0) {
        const all = changeIn(await agent.ok("history_undo", { since: made[0].id }));
        assert.deepEqual(stateOf(folder), start, "undoing all at once");
        await agent.ok("history_undo", { id: all });
        assert.deepEqual(stateOf(folder), before, "undoing the undo");
      }
      for (const { id, before } of made.toReversed()) {
        await agent.ok("history_undo", { id });
        assert.deepEqual(stateOf(folder), before, "undoing one by one");
      }
      Deno.removeSync(folder, { recursive: true });
    }),
    { seed, numRuns: runs, endOnFailure: true },
  );
  assert.ok(figures.changes > runs, "too few calls changed anything to prove much");
  return figures;
}
