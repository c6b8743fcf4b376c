import assert from "node:assert/strict";
import { parseCmd } from "../../src/commands/verdicts/cmd.ts";
import { parsePosix } from "../../src/commands/verdicts/posix.ts";
import { judge, reasonsFor } from "../../src/commands/verdicts/verdict.ts";
import { commands } from "../../src/config/sections/commands.ts";

function verdict(command, { dialect = "bash", ...lists } = {}) {
  const script = dialect === "cmd" ? parseCmd(command) : parsePosix(command, dialect);
  return judge(script, { lists: commands.parse({ unlisted: "refuse", ...lists }) });
}

/** One command a line, with ⏎ for a line break inside one. */
function allAre(level, lines, options = {}) {
  const wrong = lines.trim().split("\n").map((line) => line.trim().replaceAll("⏎", "\n"))
    .map((command) => [command, verdict(command, options).level]).filter(([, actual]) => actual !== level);
  assert.deepEqual(wrong, []);
}

Deno.test("everyday inspection is read-only", () =>
  allAre(
    "read-only",
    String.raw`
    git log --format=%h | head -n 3
    git --no-pager -C sub diff HEAD~1 -- src
    git branch -a && git remote -v && git tag --list 'v*' && git stash list
    cd src && grep -rn "rm -rf" . 2>/dev/null | sort | uniq -c | sort -rn
    find . -name '*.ts' -type f | xargs wc -l
    sed -n '10,20p' a.txt; sed -E 's/[a-z]+/x/g' a.txt
    for f in *.ts; do wc -l "$f"; done
    [ -f a ] && echo yes || echo "$HOME" $((1 + 2)) 2>&1
    if [[ -d src ]]; then ls src; fi
    echo 'a $(X)' "b \$(X)" # X
    cat <<'EOF'⏎$(X)⏎EOF
    diff <(sort a) <(sort b)
    export NODE_ENV=test; find . -name '*.js' -exec wc -l {} +
    set -euo pipefail; node -v; git config --get user.name; git worktree list
    LC_ALL=C sort a; tail -f log; node --version; timeout 5 ls
    "ls" -l; l\s; printf '%s: %d\n' a 1`,
  ));

Deno.test("under a whitelist, a program in no list is refused wherever it stands", () =>
  allAre(
    "refuse",
    `
    git status; X
    ls⏎X
    ls & X
    echo "$(X)"
    echo \`X\`
    cat <(X)
    cat <<EOF⏎$(X)⏎EOF
    echo \${a:-$(X)}
    a=$(X)
    ls > $(X)
    sh -c X
    bash -lc 'ls; X'
    env A=1 X
    timeout 1 X
    ls | xargs X
    find . -exec X {} +
    "X"
    /bin/X
    ./git.sh status
    ./git status
    l*
    $a
    lsof
    f() { X; }
    echo (`,
  ));

Deno.test("a flag, redirect or variable that writes or starts something asks every time", () =>
  allAre(
    "once",
    String.raw`
    echo x > ls.txt
    echo x >& out
    cat < /dev/tcp/example.invalid/80
    git diff --output=f
    git diff --outp=f
    git -c core.pager=X log
    git -c alias.x=!id x
    git grep -OX a
    git branch -D x
    git log $a
    PAGER=X git log
    export PAGER=X
    PATH=. ; ls
    LC_ALL=zh_TW.big5
    sort -ro out a
    sort *
    rg --pre X a
    uniq a b
    find . -delete
    find . -exec ls {} + -delete
    find . -exec sort + -o f {} +
    find . -name -exec ls -delete {} +
    export CI=1 PAGER=X
    find . -fprint f
    sed -i s/a/b/ f
    sed -n 'w f' a
    sed 's/a/X/e' a
    sed 's/[/]/g;s/w f/x/' a
    printf -v 'a[1]' x
    test -v 'a[1]'
    a=1; echo $((a))
    [[ $a -eq 1 ]]
    date 010100002000
    node --version --require ./x`,
  ));

Deno.test("no grant covers inline code, deletes or forced flags", () =>
  allAre(
    "once",
    `
    python -c 1
    python3 -Ic 1
    echo 1 | python3
    node -e 1
    node --import data:text/javascript,1 a.js
    bash -c ls
    deno eval 1
    uv run python -c 1
    npx -c ls
    npm test --script-shell=./x
    npm test $a
    make CC=./x
    git rebase -x ls
    git config core.pager x
    rm a
    git clean -d
    git reset --hard
    git push --force
    git push --force-with-lease
    git push origin +main
    git push origin :main
    git push --mirror
    git branch -M a b
    git switch -C a
    git checkout -B a
    set -a
    set -- a
    git push -f`,
  ));

Deno.test("a grant is for the program and its subcommand", () => {
  const subjects = {
    "npm test -- --watch 2>&1 | tail": "npm test",
    "CI=1 timeout 9 npm run dev": "npm run dev",
    "git -C sub commit -m 'a b'": "git commit",
    "git commit -m \"$(cat <<'EOF'\nAdd a thing\nEOF\n)\"": "git commit",
    "git branch topic": "git branch",
    "python3 -m pytest -q": "python3 -m pytest",
    "node build.js --fast": "node build.js",
    "pytest tests/a.py": "pytest",
  };
  for (const [command, subject] of Object.entries(subjects)) {
    const { level, findings } = verdict(command);
    assert.deepEqual([level, findings.flatMap((each) => each.subject ?? [])], ["ask", [subject]], command);
  }
});

Deno.test("deny wins in any spelling, and names its rule", () => {
  const lines = `
    rm -rf x
    rm -fR x
    rm x -r -f
    rm --recursive --force x
    /bin/rm -rf x
    nice -n 5 rm -rf x
    sudo -u root RM -RF x
    eval rm -rf x
    bash -c "sh -c 'rm -rf x'"
    shutdown.exe now
    net user a
    personal-mcp approve
    npx personal-mcp@latest approve`;
  const deny = [...commands.parse({}).deny, "rm -rf"];
  allAre("refuse", lines, { unlisted: "ask", deny });
  assert.deepEqual(reasonsFor(verdict("ls; rm -fr x", { deny })), [
    '`rm -fr x`: it matches "rm -rf" in security.commands.deny.',
  ]);
  assert.equal(verdict("git log", { deny: ["git log"] }).level, "refuse");
  assert.equal(verdict("git -C a push", { deny: ["git push"] }).level, "refuse");
});

Deno.test("the lists are the person's", () => {
  assert.match(reasonsFor(verdict("ls | X"))[0], /^`X`: X is in no list.*allow_prefix.*unlisted/);
  assert.equal(verdict("X", { unlisted: "ask" }).level, "once");
  assert.equal(verdict("npm test", { allow_prefix: [] }).level, "refuse");
  assert.equal(verdict("git status", { allow_prefix: [] }).level, "read-only");
  assert.equal(verdict("git branch x", { allow_prefix: [] }).level, "refuse");
  assert.equal(verdict("npm publish", { allow_prefix: ["npm test"] }).level, "refuse");
  assert.equal(verdict("npm test", { trusted_prefix: ["npm test"] }).level, "trusted");
  assert.equal(verdict("npm test > a", { trusted_prefix: ["npm test"] }).level, "once");
  assert.equal(verdict("X", { trusted_prefix: ["X"] }).level, "refuse");
  assert.equal(verdict("node a.js", { trusted_prefix: ["node"] }).level, "ask");
});

Deno.test("in a shell other than bash, only what all shells agree on is read-only", () => {
  allAre("read-only", `git log | head -3 && echo "$HOME" $(pwd) ./*.ts 2>&1`, { dialect: "posix" });
  allAre(
    "once",
    String.raw`
    echo a &>/dev/null X
    [[ a || X ]]
    echo *(e:X:)
    echo $path[1]
    echo $'a'
    printf %d a
    exit a
    path=.`,
    { dialect: "posix" },
  );
});

Deno.test("in cmd, anything but a plain command asks", () => {
  const cmd = { dialect: "cmd" };
  allAre("read-only", `echo hola\n@echo off⏎rem a⏎DIR /b "a b"\ngit.exe status`, cmd);
  allAre("once", `echo a & dir\necho %PATH%\necho a > b\ntype a,b\necho "a\nsort /O b a`, cmd);
  allAre("refuse", `echo a & del b\necho a⏎del b\nsh^utdown /s\n(format c:)`, cmd);
});

Deno.test("deep nesting is refused, not a crash", () => {
  assert.equal(verdict(`${"$(echo ".repeat(3000)}${")".repeat(3000)}`).level, "refuse");
  assert.equal(verdict(`${"( ".repeat(5000)}ls${" )".repeat(5000)}`).level, "refuse");
  assert.equal(verdict(`${"env ".repeat(5000)}ls`).level, "refuse");
});
