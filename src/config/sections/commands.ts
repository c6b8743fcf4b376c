import * as z from "zod";
import { list } from "./fields.ts";

const entries = (...lines: string[]): string[] => lines.flatMap((line) => line.split(", "));

const READ_ONLY = entries(
  "cd, pwd, ls, dir, tree, find, du, df, stat, file, realpath, readlink, basename, dirname, which, type",
  "cat, head, tail, wc, nl, tac, grep, egrep, fgrep, rg, findstr, sed, sort, uniq, cut, tr, column, jq",
  "diff, cmp, comm, od, md5sum, sha1sum, sha256sum, shasum",
  "echo, printf, true, false, test, [, exit, sleep, seq, date, whoami, id, uname, printenv",
  "env, command, timeout, xargs, set, nproc, rev, paste",
  "git status, git log, git diff, git show, git blame, git grep, git branch, git tag, git remote",
  "git shortlog, git describe, git rev-parse, git rev-list, git merge-base, git ls-files, git ls-tree",
  "git stash list, git --version, npm list, npm ls, npm --version, node --version",
  "git stash show, git worktree list, git config --get, node -v, npm -v, python -V, python3 -V",
  "python --version, python3 --version, deno --version, dotnet --version, dotnet --info",
  "Get-ChildItem, Get-Item, Get-Content, Get-Location, Set-Location, Test-Path, Resolve-Path, Get-Date",
  "Select-String, Select-Object, Where-Object, ForEach-Object, Sort-Object, Group-Object, Measure-Object",
  "Format-Table, Format-List, Out-String, Write-Output, Write-Host, ConvertTo-Json, ConvertFrom-Json",
  "Start-Sleep",
);

const ALLOWED = entries(
  "git, gh, npm, npx, pnpm, yarn, bun, node, deno, tsc, eslint, prettier, vitest, jest",
  "python, python3, py, pip, pip3, uv, poetry, pytest, ruff, mypy",
  ".venv/bin/python, .venv/bin/pip, .venv/bin/pytest, .venv/Scripts/python",
  "cargo, rustc, go, gofmt, make, cmake, ninja, gcc, g++, cc, clang, dotnet, flutter, dart",
  "java, javac, mvn, gradle, ./mvnw, ./gradlew, ruby, bundle, php, composer, docker",
  "flask, uvicorn, gunicorn, vite, next, tsx, uvx, nohup, nice, time",
  "bash, sh, source, ., export, unset, read, awk, tee, curl, tar, zip, unzip",
  "mkdir, touch, cp, mv, rm, rmdir, chmod, New-Item, Copy-Item, Move-Item, Remove-Item, Read-Host",
);

const DENIED = entries(
  "shutdown, reboot, restart-computer, stop-computer, format, format-volume, clear-eventlog",
  "reg delete, net user, net localgroup administrators",
);

export const commands = z.object({
  readonly_prefix: list(
    READ_ONLY,
    "Commands that run at once. With a flag, redirect or variable that writes or starts something, they ask.",
  ),
  allow_prefix: list(
    ALLOWED,
    "Commands that run after approval. An entry is a program and any first arguments. Writing this list makes it a whitelist.",
  ),
  trusted_prefix: list([], "Allowed commands that need no approval, as under a standing session grant."),
  deny: list(DENIED, "Commands that never run. Flags match in any order and spelling of case."),
  unlisted: z.enum(["refuse", "ask"]).default("ask").describe(
    "What happens to a command that is in no list. In a config that writes `allow_prefix`, the default is `refuse`.",
  ),
  require_flag_approval: z.array(z.string().trim().min(1)).optional().describe(
    "Flags that make a command ask every time, whatever was granted or trusted. Left out: `-force`, " +
      "`--force`, `-f`, `/f` and `/q`, for commands that are not contained.",
  ),
  approval_required_prefix: list(["python", "node", "bash"], "Commands that `trusted_prefix` cannot cover."),
});
