/** Commands that change a project, and undoing them. */
import { existsSync } from "node:fs";
import { git } from "../support/programs.ts";
import { scenario } from "./harness.ts";
import { changeIn, commit, project, textOf, times } from "./inputs.ts";

const USUAL = { files: 200, branches: 20, held: 3, secrets: 20, commands: 20 };
const SUCCEEDED = /^Exit code: 0/;

export const commands = scenario(async (trial) => {
  const { scale, use, beside } = trial;
  const paths = project(trial, "src", USUAL.files * scale);
  const [working_dir, last] = [trial.path(), paths.at(-1)];
  commit(working_dir);
  const exec = (work: string, command: string, check) =>
    use(`sh_exec, ${work}`, { command, working_dir }, check);
  const isOld = () => textOf(last).includes("oldName");
  await exec("first in a project", "touch first", /Changed 1 file/);
  await exec("changing nothing", "mkdir -p src", SUCCEEDED);
  const id = changeIn(await exec("changing every file", "sed -i s/oldName/newName/ src/*/*", () => !isOld()));
  await use("history_diff, a command", { id }, /^\+.*newName/m);
  await use("history_undo, part of a command", { id, paths: [last] }, isOld);
  await use("history_undo, a command's edits", { id }, () => textOf(paths[0]).includes("oldName"));
  const removed = await exec("rm -r", "rm -r src", () => !existsSync(last));
  await use("history_undo, rm -r", { id: changeIn(removed) }, isOld);
  Deno.removeSync(trial.path("src"), { recursive: true });
  beside("git", "checkout", "-q", ".");
  const copied = await exec("making many files", "cp -r src copy", /Changed/);
  await use("history_undo, new files", { id: changeIn(copied) }, () => !existsSync(trial.path("copy")));
});

export const repositories = scenario(async (trial) => {
  const { scale, use, path } = trial;
  const last = project(trial, "repo/src", USUAL.files * scale).at(-1);
  const working_dir = path("repo");
  commit(working_dir);
  git(working_dir, "config", "user.name", "Test");
  git(working_dir, "config", "user.email", "test@example.com");
  times(USUAL.branches * scale, (i) => git(working_dir, "branch", `topic${i}`));
  const exec = (work: string, command: string, check = SUCCEEDED) =>
    use(`sh_exec, ${work}`, { command, working_dir }, check);
  const subject = () => git(working_dir, "log", "-1", "--format=%s").trim();
  await exec("git status", "git status", /nothing to commit/);
  await trial.call("sh_exec", { command: "sed -i s/oldName/newName/ src/*/*", working_dir });
  await exec("git diff", "git diff", /newName/);
  await exec("git commit", "git commit -qam Rename");
  const reset = await exec("git reset --hard", "git reset --hard HEAD~");
  const isBack = () => subject() === "Rename" && textOf(last).includes("newName");
  await use("history_undo, git reset --hard", { id: changeIn(reset) }, isBack);
  await exec("git worktree add", "git worktree add -q tree topic7");
  await use("sh_exec, in a worktree", { command: "git status", working_dir: path("repo/tree") }, /topic7/);
  await exec("git worktree remove", "git worktree remove tree");
  await use("project_git_status", { path: working_dir }, /repo/);
});

export const containment = scenario(async ({ scale, use, path, write, command, hasServer }) => {
  const working_dir = path();
  const values = times(USUAL.secrets * scale, (i) => `API_TOKEN_${i}=${crypto.randomUUID()}\n`);
  write(".env", values.join(""));
  write(".gitignore", ".env\n");
  write("log.txt", `${"An ordinary line of a build's output.\n".repeat(2000)}${values[7].split("=")[1]}`);
  commit(working_dir);
  await use("sh_exec, beside .env values", { command: "cat log.txt", working_dir }, /\[REDACTED/);
  const line = times(USUAL.commands * scale, (i) => `mkdir -p out/${i}`).join(" && ");
  await command("explain", ["explain", line, "--working-dir", working_dir], /ask/i);
  await use("sh_exec, many parts", { command: line, working_dir }, () => existsSync(path("out/7")));
  const hooks = `for i in $(seq ${USUAL.held * scale}); do echo true > out/$i/.envrc; done`;
  const held = await use("sh_exec, files held back", { command: hooks, working_dir }, /sh_apply_held/);
  const [, id] = /sh_apply_held with id (\w+)/.exec(held);
  if (hasServer) await use("sh_apply_held", { id }, () => existsSync(path("out/3/.envrc")));
});
